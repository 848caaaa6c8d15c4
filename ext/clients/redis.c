/* phpredis. RedisArray calls the methods of Redis objects that it makes itself, so it is counted there. */
#include "peer.h"
#include "recording/url.h"
#include "redis_commands.h"
#include "watch.h"

#define DEFAULT_PORT 6379
#define MODE_PIPELINE 2 /* Redis::PIPELINE */

typedef struct {
	bool in_pipeline, in_transaction;
	size_t target_length;
	sonde_peer_buffer target;
} connection;

SONDE_WATCH(connections, connection, 0, (void) 0);

/* A cluster has none, and so no target, since each key chooses its node. */
static connection *connection_of(zend_execute_data *execute_data)
{
	return Z_TYPE(EX(This)) == IS_OBJECT ? sonde_watch_object(&connections, Z_OBJ(EX(This))) : NULL;
}

static sonde_call start(zend_execute_data *execute_data, sonde_text text)
{
	const connection *to = Z_TYPE(EX(This)) == IS_OBJECT ? sonde_attached(Z_OBJ(EX(This)), &connections.type) : NULL;
	sonde_text target = to ? (sonde_text){to->target.bytes, to->target_length} : sonde_text_of("");

	return sonde_call_start(text.length > 0 ? sonde_shape_define(0, SONDE_OPERATION_CACHE, text, target) : NULL);
}

static void run(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, sonde_text text, bool false_is_error)
{
	sonde_call call = start(execute_data, text);

	SONDE_CALL_RUN(call, 1, sonde_client_try(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, &call),
		EG(exception) || (false_is_error && Z_TYPE_P(return_value) == IS_FALSE));
}

static SONDE_WRAPPER(around_command)
{
	sonde_redis_command command;

	sonde_redis_command_of(&command, execute_data);
	run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, (sonde_text){command.name, command.length}, command.false_is_error);
}

/* It lasts as long as the worker whose callback it runs, so it is counted and not timed. */
static SONDE_WRAPPER(around_subscribe)
{
	sonde_redis_command command;

	sonde_redis_command_of(&command, execute_data);
	sonde_call call = start(execute_data, (sonde_text){command.name, command.length});
	sonde_call_finish(&call, call.start, (sonde_outcome){.count = 1});
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

/* The host may come after "tls://" or "unix://". */
static void set_target(connection *to, const zval *host, const zval *port)
{
	sonde_text name = sonde_text_from(host && Z_TYPE_P(host) == IS_STRING ? Z_STR_P(host) : NULL);
	size_t scheme = sonde_url_scheme(name);
	zend_long number = sonde_integer_of(port);

	*to = (connection){0};
	if (name.length > scheme) {
		name = (sonde_text){name.bytes + scheme, name.length - scheme};
		to->target_length = sonde_peer(&to->target, name, number > 0 ? number : DEFAULT_PORT).length;
	}
}

static SONDE_WRAPPER(around_connect)
{
	connection *to = connection_of(execute_data);

	if (to) {
		set_target(to, sonde_argument(execute_data, 1), sonde_argument(execute_data, 2));
	}
	run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, sonde_text_of("connect"), true);
}

/* From phpredis 6 it may name the server, and the first command connects. */
static SONDE_WRAPPER(around_construct)
{
	const zval *options = sonde_argument(execute_data, 1);
	connection *to = options && Z_TYPE_P(options) == IS_ARRAY ? connection_of(execute_data) : NULL;

	if (to) {
		set_target(to, zend_hash_str_find_deref(Z_ARRVAL_P(options), ZEND_STRL("host")),
			zend_hash_str_find_deref(Z_ARRVAL_P(options), ZEND_STRL("port")));
	}
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static SONDE_WRAPPER(around_construct_cluster)
{
	run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, sonde_text_of(ZEND_NUM_ARGS() > 0 ? "connect" : ""), false);
}

/* The variant is 1 for pipeline(). */
static SONDE_WRAPPER(around_begin)
{
	bool is_pipeline = wrapped->variant || sonde_integer_of(sonde_argument(execute_data, 1)) == MODE_PIPELINE;
	connection *to = connection_of(execute_data);
	bool sends = !is_pipeline && !(to && to->in_transaction);

	run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, sonde_text_of(sends ? "MULTI" : ""), true);
	if (Z_TYPE_P(return_value) == IS_OBJECT && (to = connection_of(execute_data))) {
		to->in_pipeline |= is_pipeline;
		to->in_transaction |= !is_pipeline;
	}
}

/* A pipeline's commands have been counted as they were queued. Its wait is a call of its own, and no command. */
static SONDE_WRAPPER(around_exec)
{
	connection *to = connection_of(execute_data);
	const char *text = "EXEC";

	if (to && to->in_transaction) {
		to->in_transaction = false;
	} else if (to) {
		text = to->in_pipeline ? "pipeline" : "";
		to->in_pipeline = false;
	}
	run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, sonde_text_of(text), false);
}

/* The variant is 1 for close(). */
static SONDE_WRAPPER(around_abandon)
{
	connection *to = connection_of(execute_data);
	bool sends = !wrapped->variant && to && to->in_transaction && !to->in_pipeline;

	if (to) {
		to->in_pipeline = to->in_transaction = false;
	}
	run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, sonde_text_of(sends ? "DISCARD" : ""), true);
}

static void uninstall(void)
{
	sonde_watch_forget(&connections);
}

/* clang-format off */
#define BOTH(method, wrapper) {"redis", method, wrapper}, {"rediscluster", method, wrapper}
#define SILENT(method) BOTH(method, NULL)

static const sonde_builtin builtins[] = {
	{"redis", "*", around_command},
	{"redis", "__construct", around_construct},
	{"redis", "connect", around_connect},
	{"redis", "open", around_connect},
	{"redis", "pconnect", around_connect},
	{"redis", "popen", around_connect},
	{"redis", "multi", around_begin},
	{"redis", "pipeline", around_begin, 1},
	{"redis", "exec", around_exec},
	{"redis", "discard", around_abandon},
	{"redis", "__destruct", around_abandon},
	{"redis", "close", around_abandon, 1},
	{"rediscluster", "*", around_command},
	{"rediscluster", "__construct", around_construct_cluster},
	{"rediscluster", "close"},
	BOTH("subscribe", around_subscribe), BOTH("psubscribe", around_subscribe), BOTH("ssubscribe", around_subscribe),
	SILENT("clearlasterror"), SILENT("cleartransferredbytes"), SILENT("getauth"), SILENT("getdbnum"), SILENT("gethost"),
	SILENT("getlasterror"), SILENT("getmode"), SILENT("getoption"), SILENT("getpersistentid"), SILENT("getport"),
	SILENT("getreadtimeout"), SILENT("gettimeout"), SILENT("gettransferredbytes"), SILENT("isconnected"),
	SILENT("servername"), SILENT("serverversion"), SILENT("setoption"),
	{0},
};
/* clang-format on */

const sonde_client sonde_client_redis = {.builtins = builtins, .remove = uninstall};
