#include "swoole.h"
#include "clients/clients.h"
#include "clients/watch.h"
#include "fibers.h"
#include "jobs.h"
#include "php_request.h"
#include "recorder.h"

#include "ext/standard/php_versioning.h"
#include "php_ini.h"

#define ANNOUNCING "swoole.enable_fiber_mock"
/* The two releases before it crash when they announce a coroutine, and older ones are untested. */
#define FIRST_ANNOUNCING "6.0.2"
#define CALLBACKS_MAX 8

typedef struct {
	const char *name;
	const char *endpoint;
	bool http;
} event;

static const event events[] = {
	{"request", "on request", true}, /* first */
	{"message", "on message"},
	{"receive", "on receive"},
	{"packet", "on packet"},
	{"task", "on task"},
};

static SONDE_THREAD_LOCAL struct {
	const zend_module_entry *module; /* NULL unless it announces its coroutines */
	const zend_execute_data *loop; /* the frame of start(), once the script's request has ended for it */
	bool has_coroutines, is_plain; /* the server's callbacks are known to get coroutines, or to get none */
	const zend_object *served; /* in a plain one, the last request's object; only compared */
	uint32_t count;
	struct callback {
		const zend_op *code; /* only compared; all closures of a function share it */
		const event *event;
	} callbacks[CALLBACKS_MAX];
} swoole;

/* Only Swoole's own flag is set, so ini_get() answers as it would without Sonde. A value in php.ini stands. */
static bool ask_to_announce(const zend_module_entry *module, zend_ini_entry *entry)
{
	if (cfg_get_entry(ZEND_STRL(ANNOUNCING))) {
		return entry->value && zend_ini_parse_bool(entry->value);
	}
	return module->version && php_version_compare(module->version, FIRST_ANNOUNCING) >= 0 && entry->on_modify &&
		entry->on_modify(
			entry, ZSTR_CHAR('1'), entry->mh_arg1, entry->mh_arg2, entry->mh_arg3, ZEND_INI_STAGE_ACTIVATE) == SUCCESS;
}

void sonde_swoole_start_request(void)
{
	const zend_module_entry *module =
		sonde_vm_has_swoole() ? zend_hash_str_find_ptr(&module_registry, ZEND_STRL("swoole")) : NULL;
	zend_ini_entry *entry = module ? zend_hash_str_find_ptr(EG(ini_directives), ZEND_STRL(ANNOUNCING)) : NULL;

	swoole.count = 0;
	swoole.loop = NULL;
	swoole.module = entry && ask_to_announce(module, entry) ? module : NULL;
}

static const event *event_of(const zend_op *code)
{
	for (uint32_t i = 0; i < swoole.count; i++) {
		if (swoole.callbacks[i].code == code) {
			return swoole.callbacks[i].event;
		}
	}
	return NULL;
}

/* A property that the built-in class declares, without running a handler. */
static const zval *array_property(zend_object *object, const char *name)
{
	const zend_property_info *info = zend_hash_str_find_ptr(&object->ce->properties_info, name, strlen(name));
	zval *value = info && !(info->flags & ZEND_ACC_STATIC) ? OBJ_PROP(object, info->offset) : NULL;

	if (value) {
		ZVAL_DEREF(value);
	}
	return value && Z_TYPE_P(value) == IS_ARRAY ? value : NULL;
}

static zval *item(zend_object *object, const char *property, const char *key)
{
	const zval *array = object ? array_property(object, property) : NULL;
	return array ? zend_hash_str_find(Z_ARRVAL_P(array), key, strlen(key)) : NULL;
}

static const char *text_item(zend_object *object, const char *property, const char *key)
{
	const zval *value = item(object, property, key);
	return value && Z_TYPE_P(value) == IS_STRING ? Z_STRVAL_P(value) : NULL;
}

/* The first argument of the running callback, unless the callback has returned or given it up. */
static zend_object *find_request_object(void)
{
	const zend_execute_data *frame = EG(current_execute_data), *outermost = NULL;

	for (; frame; frame = frame->prev_execute_data) {
		if (frame->func && frame->func->type == ZEND_USER_FUNCTION && event_of(frame->func->op_array.opcodes)) {
			outermost = frame;
		}
	}
	if (!outermost || ZEND_CALL_NUM_ARGS(outermost) == 0) {
		return NULL;
	}
	const zend_op_array *code = &outermost->func->op_array;
	zval *first = ZEND_CALL_VAR_NUM(outermost, code->num_args > 0 ? 0 : code->last_var + code->T);
	ZVAL_DEREF(first);
	return Z_TYPE_P(first) == IS_OBJECT && zend_string_equals_literal(Z_OBJCE_P(first)->name, "Swoole\\Http\\Request")
		? Z_OBJ_P(first)
		: NULL;
}

/* The callback has no arguments yet when its request begins. So they are read when it first stops, answers or dies. */
void sonde_swoole_describe(sonde_thread *thread)
{
	sonde_request *request = sonde_request_running(thread);

	if (swoole.count == 0 || !request || !request->undescribed || request->fiber != sonde_fibers_running()) {
		return;
	}
	zend_object *object = find_request_object();
	const char *path = text_item(object, "server", "request_uri"), *query = text_item(object, "server", "query_string");
	char url[2 * SONDE_STRING_MAX];

	snprintf(url, sizeof(url), "%s?%s", path ? path : "", query ? query : "");
	sonde_request_describe(
		thread, text_item(object, "server", "request_method"), url, text_item(object, "header", "traceparent"));
}

/* Swoole announces a new coroutine with a frame of the C stack, which stands at the start of its function. */
static bool starts_coroutine(const zend_fiber_context *to)
{
	return to->status == ZEND_FIBER_STATUS_INIT && to->kind != zend_ce_fiber;
}

const zend_execute_data *sonde_swoole_leave(sonde_thread *thread, const zend_fiber_context *to)
{
	if (starts_coroutine(to)) {
		return NULL;
	}
	sonde_swoole_describe(thread);
	return EG(current_execute_data);
}

static void begin(sonde_thread *thread, const event *served)
{
	sonde_endpoint endpoint;

	sonde_recorder_start();
	sonde_endpoint_set(&endpoint, sonde_text_of(served->endpoint));
	sonde_request *request = sonde_jobs_begin(
		thread, &endpoint, &(sonde_job_traits){.http = served->http, .overlaps = true, .recognised = true});
	if (request) {
		request->undescribed = served->http;
	}
}

void sonde_swoole_enter(sonde_thread *thread, const zend_fiber_context *to)
{
	if (!swoole.module || !starts_coroutine(to)) {
		return;
	}
	/* Swoole replaces clients with ones that do not block, at the latest when a coroutine is to start. */
	if (!USING_ZTS) {
		sonde_clients_renew(swoole.module);
	}
	const zend_execute_data *start = EG(current_execute_data);
	const event *served = start && !start->prev_execute_data ? event_of(start->opline) : NULL;

	if (served) {
		swoole.has_coroutines |= served->http;
		begin(thread, served);
	}
}

static const event *event_named(const zval *name)
{
	for (size_t i = 0; Z_TYPE_P(name) == IS_STRING && i < SONDE_COUNT(events); i++) {
		if (strcasecmp(Z_STRVAL_P(name), events[i].name) == 0) {
			return &events[i];
		}
	}
	return NULL;
}

/* Swoole has taken the callable, so its class is loaded. */
static const zend_op *code_of(zval *callable)
{
	zend_fcall_info_cache cache;
	const zend_op *code = NULL;

	if (zend_is_callable_ex(callable, NULL, SONDE_CALLABLE_QUIETLY, NULL, &cache, NULL)) {
		const zend_function *function = cache.function_handler;
		if (function->type == ZEND_USER_FUNCTION && !(function->common.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE)) {
			code = function->op_array.opcodes;
		}
		zend_release_fcall_info_cache(&cache);
	}
	return code;
}

static SONDE_WRAPPER(around_on)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (!swoole.module || ZEND_NUM_ARGS() != 2 || Z_TYPE_P(return_value) != IS_TRUE || EG(exception)) {
		return;
	}
	const event *served = event_named(ZEND_CALL_ARG(execute_data, 1));
	const zend_op *code = served ? code_of(ZEND_CALL_ARG(execute_data, 2)) : NULL;
	if (code && !event_of(code) && swoole.count < CALLBACKS_MAX) {
		swoole.callbacks[swoole.count++] = (struct callback){code, served};
	}
}

static void end_plain_request(sonde_thread *thread)
{
	const sonde_request *request = sonde_request_running(thread);

	if (request && request->recognised && !request->claimed) {
		sonde_jobs_end(thread);
	}
}

/* A malformed request gets no callback, and a callback may give no answer. */
static void on_request_freed(const zend_object *object)
{
	sonde_thread *thread = object == swoole.served ? sonde_php_request_thread() : NULL;

	if (thread) {
		swoole.served = NULL;
		end_plain_request(thread);
	}
}

SONDE_WATCH(request_objects, char, 0, on_request_freed(object));
static zend_object *(*create_request)(zend_class_entry *class);

static zend_object *around_create_request(zend_class_entry *class)
{
	sonde_thread *thread = swoole.loop && swoole.is_plain ? sonde_php_request_thread() : NULL;

	if (!thread || EG(current_execute_data) != swoole.loop) {
		return create_request(class);
	}
	begin(thread, &events[0]);
	zend_object *object = create_request(class);
	sonde_watch_object(&request_objects, object);
	swoole.served = object;
	return object;
}

/* False if the server has other clients than those that send web requests, whose work would go unseen. */
static bool watch_without_coroutines(void)
{
	zend_class_entry *class = zend_hash_str_find_ptr(CG(class_table), ZEND_STRL("swoole\\http\\request"));

	for (uint32_t i = 0; i < swoole.count; i++) {
		if (!swoole.callbacks[i].event->http && strcmp(swoole.callbacks[i].event->name, "task") != 0) {
			return false;
		}
	}
	if (!class || !class->create_object) {
		return false;
	}
	/* In Swoole's mode with threads, the first comes here before it starts the others. */
	if (class->create_object != around_create_request) {
		create_request = class->create_object;
		class->create_object = around_create_request;
	}
	swoole.is_plain = true;
	return true;
}

/* The server's loop is nobody's time, here and in the processes that it forks. But where no request will be recognised,
 * the script goes on. */
static SONDE_WRAPPER(around_start)
{
	sonde_thread *thread = swoole.count > 0 ? sonde_php_request_thread() : NULL;
	zval *setting = thread ? item(Z_OBJ_P(ZEND_THIS), "setting", "enable_coroutine") : NULL;
	bool is_plain = setting && Z_TYPE_P(setting) <= IS_STRING && !zend_is_true(setting);

	swoole.has_coroutines = swoole.is_plain = false;
	if (thread && (!is_plain || watch_without_coroutines())) {
		swoole.loop = execute_data;
		sonde_jobs_end(thread);
	}
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	swoole.loop = NULL;
}

enum {
	SETS_STATUS,
	REDIRECTS,
	WRITES,
	ENDS,
};

static zend_long status_in(zend_execute_data *call, uint32_t number, zend_long otherwise)
{
	const zval *given = sonde_argument(call, number);
	return given && Z_TYPE_P(given) == IS_LONG ? Z_LVAL_P(given) : otherwise;
}

static SONDE_WRAPPER(around_respond)
{
	sonde_thread *thread = sonde_php_request_thread();

	if (thread) {
		sonde_swoole_describe(thread);
	}
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	thread = sonde_php_request_thread();
	const sonde_request *request = thread ? sonde_request_running(thread) : NULL;
	/* Coroutines can be turned off outside the server's settings too, which shows only now. */
	if (thread && swoole.loop && !swoole.has_coroutines && !swoole.is_plain && !sonde_fibers_running()) {
		watch_without_coroutines();
	}
	if (!request || request->record.kind != SONDE_REQUEST_JOB || Z_TYPE_P(return_value) != IS_TRUE) {
		return;
	}
	if (wrapped->variant == SETS_STATUS) {
		sonde_request_set_status(thread, status_in(execute_data, 1, 0));
	} else if (wrapped->variant == REDIRECTS) {
		sonde_request_set_status(thread, status_in(execute_data, 2, 302));
	} else if (!request->record.status) {
		sonde_request_set_status(thread, 200);
	}
	if (wrapped->variant != REDIRECTS && wrapped->variant != ENDS) {
		return;
	}
	sonde_request_responded(thread);
	if (swoole.loop && swoole.is_plain) {
		end_plain_request(thread);
	}
}

const sonde_builtin sonde_swoole_builtins[] = {
	{"swoole\\server", "on", around_on},
	{"swoole\\server", "start", around_start},
	{"swoole\\server\\port", "on", around_on},
	{"swoole\\http\\response", "status", around_respond, SETS_STATUS},
	{"swoole\\http\\response", "setstatuscode", around_respond, SETS_STATUS},
	{"swoole\\http\\response", "redirect", around_respond, REDIRECTS},
	{"swoole\\http\\response", "write", around_respond, WRITES},
	{"swoole\\http\\response", "end", around_respond, ENDS},
	{"swoole\\http\\response", "sendfile", around_respond, ENDS},
	{0},
};
