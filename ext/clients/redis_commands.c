/* Most methods are named as their command. The table has the others, and what else there is to know of some. */
#include "redis_commands.h"
#include "recording/escapes.h"
#include "recording/fold.h"
#include "recording/token.h"

enum {
	NEVER_FALSE = 1 << 0, /* but for an error */
	IF_EXPIRING = 1 << 1, /* the other name holds if the third argument is a number of seconds, */
	IF_STEPPING = 1 << 2, /* if the second is not 1, */
	IF_STORING = 1 << 3, /* or if the first is a key, as before phpredis 6 */
	RAW = 1 << 4,
};

typedef struct {
	const char *method, *command;
	uint8_t flags;
	uint8_t list, cursor; /* numbers of arguments: nothing is sent for an empty list, or after a scan's end */
} rule;

/* Sorted, for bsearch(). */
static const rule rules[] = {
	{"APPEND", .flags = NEVER_FALSE},
	{"AUTH", .flags = NEVER_FALSE},
	{"DECR", "DECRBY", NEVER_FALSE | IF_STEPPING},
	{"DECRBY", .flags = NEVER_FALSE},
	{"DEL", .list = 1},
	{"DELETE", "DEL", .list = 1},
	{"EVALUATE", "EVAL"},
	{"EVALUATESHA", "EVALSHA"},
	{"EXISTS", .list = 1},
	{"GETKEYS", "KEYS"},
	{"GETMULTIPLE", "MGET", .list = 1},
	{"GETWITHMETA", "GET"},
	{"HDEL", .flags = NEVER_FALSE},
	{"HGETALL", .flags = NEVER_FALSE},
	{"HGETWITHMETA", "HGET"},
	{"HINCRBY", .flags = NEVER_FALSE},
	{"HMGET", .flags = NEVER_FALSE, .list = 2},
	{"HMSET", .flags = NEVER_FALSE, .list = 2},
	{"HSCAN", .cursor = 2},
	{"HSET", .flags = NEVER_FALSE},
	{"INCR", "INCRBY", NEVER_FALSE | IF_STEPPING},
	{"INCRBY", .flags = NEVER_FALSE},
	{"LGET", "LINDEX"},
	{"LGETRANGE", "LRANGE"},
	{"LISTTRIM", "LTRIM"},
	{"LLEN", .flags = NEVER_FALSE},
	{"LPUSH", .flags = NEVER_FALSE},
	{"LRANGE", .flags = NEVER_FALSE},
	{"LREMOVE", "LREM"},
	{"LSIZE", "LLEN"},
	{"MGET", .list = 1},
	{"MSET", .flags = NEVER_FALSE, .list = 1},
	{"MSETNX", .list = 1},
	{"PSETEX", .flags = NEVER_FALSE},
	{"RAWCOMMAND", .flags = RAW},
	{"RENAMEKEY", "RENAME"},
	{"RPUSH", .flags = NEVER_FALSE},
	{"SADD", .flags = NEVER_FALSE},
	{"SADDARRAY", "SADD", .list = 2},
	{"SCAN", .cursor = 1},
	{"SCONTAINS", "SISMEMBER"},
	{"SELECT", .flags = NEVER_FALSE},
	{"SENDECHO", "ECHO"},
	{"SET", "SETEX", IF_EXPIRING},
	{"SETEX", .flags = NEVER_FALSE},
	{"SETTIMEOUT", "EXPIRE"},
	{"SGETMEMBERS", "SMEMBERS"},
	{"SMEMBERS", .flags = NEVER_FALSE},
	{"SORTASC", "SORT"},
	{"SORTASCALPHA", "SORT"},
	{"SORTDESC", "SORT"},
	{"SORTDESCALPHA", "SORT"},
	{"SREMOVE", "SREM"},
	{"SSCAN", .cursor = 2},
	{"SSIZE", "SCARD"},
	{"SUBSTR", "GETRANGE"},
	{"UNLINK", .list = 1},
	{"XADD", .flags = NEVER_FALSE},
	{"ZADD", .flags = NEVER_FALSE},
	{"ZDELETE", "ZREM"},
	{"ZDELETERANGEBYRANK", "ZREMRANGEBYRANK"},
	{"ZDELETERANGEBYSCORE", "ZREMRANGEBYSCORE"},
	{"ZINTER", "ZINTERSTORE", IF_STORING},
	{"ZRANGE", .flags = NEVER_FALSE},
	{"ZREMOVE", "ZREM"},
	{"ZREMOVERANGEBYSCORE", "ZREMRANGEBYSCORE"},
	{"ZREVERSERANGE", "ZREVRANGE"},
	{"ZSCAN", .cursor = 2},
	{"ZSIZE", "ZCARD"},
	{"ZUNION", "ZUNIONSTORE", IF_STORING},
};

static void set_name(sonde_redis_command *command, sonde_text name)
{
	command->length = SONDE_MIN(name.length, sizeof(command->name) - 1);
	for (size_t i = 0; i < command->length; i++) {
		command->name[i] = (char) (sonde_is_lower(name.bytes[i]) ? name.bytes[i] & ~0x20 : name.bytes[i]);
	}
	command->name[command->length] = '\0';
}

/* As "JSON.GET" and "GEORADIUS_RO" are. Servers and their modules have too many commands for a list. */
static bool is_word(const zend_string *string)
{
	sonde_text word = sonde_text_from(string);

	for (size_t i = 0; i < word.length; i++) {
		if (!sonde_is_letter(word.bytes[i]) && word.bytes[i] != '.' && word.bytes[i] != '_') {
			return false;
		}
	}
	return word.length > 0 && (sonde_is_spelled(string) || !sonde_is_token(word));
}

/* A cluster's takes a key first, to choose the node. */
static void set_raw_name(sonde_redis_command *command, zend_execute_data *execute_data)
{
	bool is_cluster = !zend_string_equals_literal(EX(func)->common.scope->name, "Redis");
	const zend_string *word = sonde_string_argument(execute_data, 1 + is_cluster);

	if (word && ZSTR_LEN(word) < SONDE_REDIS_COMMAND_MAX && is_word(word)) {
		set_name(command, sonde_text_from(word));
	} else {
		command->length = strlen(strcpy(command->name, SONDE_HIDDEN));
	}
}

static bool sends_nothing(const rule *found, zend_execute_data *execute_data)
{
	const zval *list = sonde_argument(execute_data, found->list), *cursor = sonde_argument(execute_data, found->cursor);

	return (list && Z_TYPE_P(list) == IS_ARRAY && zend_hash_num_elements(Z_ARRVAL_P(list)) == 0) ||
		(cursor && Z_TYPE_P(cursor) == IS_LONG && Z_LVAL_P(cursor) == 0);
}

static bool has_other_name(const rule *found, zend_execute_data *execute_data)
{
	if (found->flags & IF_EXPIRING) {
		return sonde_integer_of(sonde_argument(execute_data, 3)) > 0;
	}
	if (found->flags & IF_STEPPING) {
		return ZEND_NUM_ARGS() >= 2 && sonde_integer_of(sonde_argument(execute_data, 2)) != 1;
	}
	return found->flags & IF_STORING ? sonde_string_argument(execute_data, 1) != NULL : found->command != NULL;
}

static int compare(const void *name, const void *candidate)
{
	return strcmp(name, ((const rule *) candidate)->method);
}

void sonde_redis_command_of(sonde_redis_command *command, zend_execute_data *execute_data)
{
	set_name(command, sonde_text_from(EX(func)->common.function_name));

	const rule *found = bsearch(command->name, rules, SONDE_COUNT(rules), sizeof(rule), compare);
	command->false_is_error = found && (found->flags & NEVER_FALSE);
	if (command->name[0] == '_' || (found && sends_nothing(found, execute_data))) {
		command->length = 0;
	} else if (found && (found->flags & RAW)) {
		set_raw_name(command, execute_data);
	} else if (found && has_other_name(found, execute_data)) {
		set_name(command, sonde_text_of(found->command));
	}
}
