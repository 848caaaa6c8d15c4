/* The Memcached class, by the commands of the text protocol. */
#include "attachment.h"
#include "client.h"
#include "getter.h"
#include "peer.h"

#define DEFAULT_PORT 11211

typedef struct {
	uint64_t id; /* a hash of the persistent id, or 0 */
	bool has_several; /* then there is no target, since each key chooses its server */
	size_t target_length;
	sonde_peer_buffer target;
} pool;

typedef struct {
	const char *text;
	uint32_t keys; /* the number of the argument that lists them, or 0 for one key */
	bool is_batch; /* one command names them all */
	bool is_more; /* of a call that is counted already */
} command;

static const sonde_attachment_type pool_type = {sizeof(pool)};

/* A persistent object has its servers from an earlier request. A thread that finds the table in use does without. */
static struct {
	atomic_bool is_in_use;
	size_t added;
	pool pools[16];
} persistent;

static void keep_or_restore(pool *servers, bool keeps)
{
	if (!servers->id || atomic_exchange(&persistent.is_in_use, true)) {
		return;
	}
	pool *kept = NULL;
	for (size_t i = 0; i < SONDE_COUNT(persistent.pools); i++) {
		kept = persistent.pools[i].id == servers->id ? &persistent.pools[i] : kept;
	}
	if (keeps) {
		*(kept ? kept : &persistent.pools[persistent.added++ % SONDE_COUNT(persistent.pools)]) = *servers;
	} else if (kept) {
		*servers = *kept;
	}
	persistent.is_in_use = false;
}

static pool *pool_of(zend_execute_data *execute_data)
{
	return sonde_attached(Z_OBJ(EX(This)), &pool_type);
}

static void add_server(pool *servers, const zval *host, const zval *port)
{
	sonde_peer_buffer buffer;
	zend_long number = sonde_integer_of(port);
	bool is_known = host && Z_TYPE_P(host) == IS_STRING;
	sonde_text target =
		sonde_peer(&buffer, sonde_text_from(is_known ? Z_STR_P(host) : NULL), number ? number : DEFAULT_PORT);

	servers->has_several |= !is_known ||
		(servers->target_length > 0 &&
			!sonde_text_equals(target, (sonde_text){servers->target.bytes, servers->target_length}));
	servers->target_length = servers->has_several ? 0 : target.length;
	memcpy(servers->target.bytes, target.bytes, servers->target_length);
	keep_or_restore(servers, true);
}

/* Before the original, whose callback may add servers. A connection string may name some too, and is not read. */
static SONDE_WRAPPER(around_construct)
{
	sonde_text id = sonde_text_from(sonde_string_argument(execute_data, 1));
	pool *servers = sonde_attach(Z_OBJ(EX(This)), &pool_type);

	if (servers) {
		servers->id = id.length > 0 ? sonde_hash(0, id) | 1 : 0;
		servers->has_several = sonde_text_from(sonde_string_argument(execute_data, 3)).length > 0;
		keep_or_restore(servers, false);
	}
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static SONDE_WRAPPER(around_add_server)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);

	pool *servers = Z_TYPE_P(return_value) == IS_TRUE ? pool_of(execute_data) : NULL;
	if (servers) {
		add_server(servers, sonde_argument(execute_data, 1), sonde_argument(execute_data, 2));
	}
}

/* The host and the port are its first two values, whatever their keys. */
static void add_listed_server(pool *servers, zval *entry)
{
	const zval *host = NULL;
	zval *value;

	ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(entry), value)
	{
		ZVAL_DEREF(value);
		if (host) {
			add_server(servers, host, value);
			return;
		}
		host = value;
	}
	ZEND_HASH_FOREACH_END();
}

static SONDE_WRAPPER(around_add_servers)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);

	const zval *list = sonde_argument(execute_data, 1);
	pool *servers = Z_TYPE_P(return_value) == IS_TRUE ? pool_of(execute_data) : NULL;
	zval *entry;

	if (!servers || !list || Z_TYPE_P(list) != IS_ARRAY) {
		return;
	}
	ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(list), entry)
	{
		if (Z_TYPE_P(entry) == IS_ARRAY) {
			add_listed_server(servers, entry);
		}
	}
	ZEND_HASH_FOREACH_END();
}

static SONDE_WRAPPER(around_reset_servers)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);

	pool *servers = Z_TYPE_P(return_value) == IS_TRUE ? pool_of(execute_data) : NULL;
	if (servers) {
		*servers = (pool){servers->id};
		keep_or_restore(servers, true);
	}
}

/* Without an exception the object was constructed, so the getter throws none either. */
static bool has_failed(zend_execute_data *execute_data)
{
	/* Memcached::RES_SUCCESS, DATA_EXISTS, DATA_DOES_NOT_EXIST, NOTSTORED, STORED, NOTFOUND, END, DELETED, BUFFERED */
	static const double answers[] = {0, 12, 13, 14, 15, 16, 21, 22, 32};

	if (EG(exception)) {
		return true;
	}
	double code = sonde_getter_ask(&EX(func)->common.scope->function_table, "getresultcode", Z_OBJ(EX(This)), NULL, 0);
	for (size_t i = 0; i < SONDE_COUNT(answers); i++) {
		if (code == answers[i]) {
			return false;
		}
	}
	return code >= 0;
}

static SONDE_WRAPPER(around_command)
{
	const command *sent = (const command *) wrapped->variant; /* NOLINT(performance-no-int-to-ptr) */
	const zval *keys = sonde_argument(execute_data, sent->keys);
	uint32_t count = keys && Z_TYPE_P(keys) == IS_ARRAY ? zend_hash_num_elements(Z_ARRVAL_P(keys)) : !sent->is_more;
	count = sent->is_batch ? count > 0 : count;
	const pool *servers = pool_of(execute_data);
	sonde_text target = servers ? (sonde_text){servers->target.bytes, servers->target_length} : sonde_text_of("");
	sonde_call call = sonde_call_start(count || sent->is_more
			? sonde_shape_define(0, SONDE_OPERATION_CACHE, sonde_text_of(sent->text), target)
			: NULL);

	SONDE_CALL_RUN(
		call, count, sonde_client_try(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, &call), has_failed(execute_data));
}

/* Keys that travel together are told from those that each cost a round trip. */
#define BATCH "get (batched)"

/* clang-format off */
#define COMMAND(method, ...) {"memcached", method, around_command, (uintptr_t) &(const command){__VA_ARGS__}}
#define KEYED(method, text) COMMAND(method, text), COMMAND(method "bykey", text)
#define LISTED(method, text, is_batch) COMMAND(method, text, 1, is_batch), COMMAND(method "bykey", text, 2, is_batch)

static const sonde_builtin builtins[] = {
	{"memcached", "__construct", around_construct},
	{"memcached", "addserver", around_add_server},
	{"memcached", "addservers", around_add_servers},
	{"memcached", "resetserverlist", around_reset_servers},
	KEYED("get", "get"),
	KEYED("set", "set"),
	KEYED("add", "add"),
	KEYED("replace", "replace"),
	KEYED("append", "append"),
	KEYED("prepend", "prepend"),
	KEYED("cas", "cas"),
	KEYED("touch", "touch"),
	KEYED("delete", "delete"),
	KEYED("increment", "incr"),
	KEYED("decrement", "decr"),
	LISTED("getmulti", BATCH, true),
	LISTED("getdelayed", BATCH, true),
	LISTED("setmulti", "set", false),
	LISTED("deletemulti", "delete", false),
	COMMAND("fetch", BATCH, .is_more = true),
	COMMAND("fetchall", BATCH, .is_more = true),
	COMMAND("flush", "flush_all"),
	COMMAND("getstats", "stats"),
	COMMAND("getallkeys", "stats cachedump"),
	COMMAND("getversion", "version"),
	{0},
};
/* clang-format on */

const sonde_client sonde_client_memcached = {.builtins = builtins};
