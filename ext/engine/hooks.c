#include "hooks.h"

#include "zend_exceptions.h"
#include "zend_observer.h"

#if SONDE_HAS_COMPILE_POSITION
#define EVAL_PARAMETERS zend_string *source, const char *name, zend_compile_position position
#define EVAL_ARGUMENTS source, name, position
#else
#define EVAL_PARAMETERS zend_string *source, const char *name
#define EVAL_ARGUMENTS source, name
#endif

static sonde_hooks hooks;
static bool observing;

static struct {
	void (*throw_hook)(zend_object *exception);
	int (*collect)(void);
	zend_op_array *(*compile_file)(zend_file_handle *file, int type);
	zend_op_array *(*compile_string)(EVAL_PARAMETERS);
	zend_ast_process_t parsed;
	void (*restart)(int reason);
	void (*interrupt)(zend_execute_data *execute_data);
	zend_result (*start_xdebug)(INIT_FUNC_ARGS);
} previous;

static SONDE_THREAD_LOCAL uint32_t parses;
static SONDE_THREAD_LOCAL bool leaving_fiber;
static SONDE_THREAD_LOCAL const zend_object *passing_on;

static const zend_function *running_builtin(void)
{
	const zend_function *function = EG(current_execute_data) ? EG(current_execute_data)->func : NULL;
	return function && function->type == ZEND_INTERNAL_FUNCTION ? function : NULL;
}

static void on_throw(zend_object *exception)
{
	/* A hook that we have displaced may pass on to us in turn. */
	if (UNEXPECTED(exception && exception == passing_on)) {
		return;
	}
	/* The engine throws an exception again where it leaves a fiber, and unwinds for exit() with objects of its own,
	 * which implement nothing. */
	if (UNEXPECTED(leaving_fiber)) {
		leaving_fiber = false;
	} else if (exception && exception->ce->num_interfaces && hooks.thrown) {
		hooks.thrown(exception->ce);
	}
	if (previous.throw_hook) {
		passing_on = exception;
		previous.throw_hook(exception);
		passing_on = NULL;
	}
}

/* Xdebug overwrites the throw hook as each request starts, after our own turn, and passes nothing on. */
static zend_result start_xdebug(INIT_FUNC_ARGS)
{
	void (*before)(zend_object *) = zend_throw_exception_hook;
	zend_result result = previous.start_xdebug(INIT_FUNC_ARGS_PASSTHRU);
	void (*after)(zend_object *) = zend_throw_exception_hook;

	if (after != on_throw && (after != before || after == previous.throw_hook)) {
		previous.throw_hook = after;
		zend_throw_exception_hook = on_throw;
	}
	passing_on = NULL;
	return result;
}

static void on_fiber_switch(zend_fiber_context *from, zend_fiber_context *to)
{
	if (from->status == ZEND_FIBER_STATUS_DEAD && from->kind == zend_ce_fiber) {
		uint8_t flags = zend_fiber_from_context(from)->flags;
		leaving_fiber = (flags & (ZEND_FIBER_FLAG_THREW | ZEND_FIBER_FLAG_DESTROYED)) == ZEND_FIBER_FLAG_THREW;
	}
	if (hooks.fiber_switch) {
		hooks.fiber_switch(from, to);
	}
}

static void on_fiber_end(zend_fiber_context *fiber)
{
	if (hooks.fiber_end) {
		hooks.fiber_end(fiber);
	}
}

static int on_collect(void)
{
	if (!hooks.collected) {
		return previous.collect();
	}
	const zend_function *caller = running_builtin();
	bool induced = caller && caller->common.function_name &&
		zend_string_equals_literal(caller->common.function_name, "gc_collect_cycles");
	int64_t start = sonde_now();

	hooks.collecting();
	int count = previous.collect();
	hooks.collected(start, induced, count);
	return count;
}

/* Our compile hook lies under opcache's, or over it if it came late. A parse is what tells a compilation from a hit. */
static void on_parsed(zend_ast *ast)
{
	parses++;
	if (previous.parsed) {
		previous.parsed(ast);
	}
}

static zend_op_array *on_compile_file(zend_file_handle *file, int type)
{
	uint32_t before = parses;
	int64_t start = sonde_now();
	zend_op_array *code = previous.compile_file(file, type);

	if (code && parses != before && hooks.compiled) {
		hooks.compiled(start, code->filename);
	}
	return code;
}

static zend_op_array *on_compile_string(EVAL_PARAMETERS)
{
	int64_t start = sonde_now();
	zend_op_array *code = previous.compile_string(EVAL_ARGUMENTS);

	if (code && hooks.compiled) {
		/* The walker knows a file by the hash of its name, and would otherwise compute it for every frame. */
		zend_string_hash_val(code->filename);
		hooks.compiled(start, NULL);
	}
	return code;
}

static void on_error(int type, zend_string *file, uint32_t line, zend_string *message)
{
	if (hooks.fatal_error && (type & (E_FATAL_ERRORS & ~E_RECOVERABLE_ERROR))) {
		/* A handler can recover from trigger_error(). */
		if (!(type & E_USER_ERROR) || Z_TYPE(EG(user_error_handler)) == IS_UNDEF) {
			hooks.fatal_error(type & E_ALL, message);
		}
	}
}

static void on_interrupt(zend_execute_data *execute_data)
{
	if (hooks.interrupt) {
		hooks.interrupt();
	}
	if (previous.interrupt) {
		previous.interrupt(execute_data);
	}
}

#if SONDE_HAS_RESTART_HOOK
static void on_restart(int reason)
{
	static const char *const reasons[] = {"out of memory", "hash overflow", "user"};

	if (hooks.opcache_restart) {
		hooks.opcache_restart((size_t) reason < SONDE_COUNT(reasons) ? reasons[reason] : "unknown");
	}
	if (previous.restart) {
		previous.restart(reason);
	}
}
#endif

#define INSTALL(member, slot, saved, ours) \
	do { \
		if (wanted->member && !hooks.member) { \
			previous.saved = (slot); \
			(slot) = (ours); \
		} \
	} while (0)

/* If someone has hooked after us and is still there, taking ours out would take theirs too. */
#define REMOVE(member, slot, saved, ours) \
	do { \
		if ((slot) == (ours)) { \
			(slot) = previous.saved; \
		} \
	} while (0)

#if SONDE_HAS_RESTART_HOOK
#define RESTART_HOOK(DO) DO(opcache_restart, zend_accel_schedule_restart_hook, restart, on_restart)
#else
#define RESTART_HOOK(DO) (void) 0
#endif

#define EACH_HOOK(DO) \
	zend_module_entry *xdebug = zend_hash_str_find_ptr(&module_registry, ZEND_STRL("xdebug")); \
	if (xdebug && xdebug->request_startup_func) { \
		DO(thrown, xdebug->request_startup_func, start_xdebug, start_xdebug); \
	} \
	DO(thrown, zend_throw_exception_hook, throw_hook, on_throw); \
	DO(collected, gc_collect_cycles, collect, on_collect); \
	DO(compiled, zend_ast_process, parsed, on_parsed); \
	DO(compiled, zend_compile_file, compile_file, on_compile_file); \
	DO(compiled, zend_compile_string, compile_string, on_compile_string); \
	DO(interrupt, zend_interrupt_function, interrupt, on_interrupt); \
	RESTART_HOOK(DO)

#define KEEP(member) hooks.member = wanted->member ? wanted->member : hooks.member

void sonde_hooks_install(const sonde_hooks *wanted)
{
	EACH_HOOK(INSTALL);
	KEEP(thrown);
	KEEP(collecting);
	KEEP(collected);
	KEEP(compiled);
	KEEP(fatal_error);
	KEEP(opcache_restart);
	KEEP(fiber_switch);
	KEEP(fiber_end);
	KEEP(interrupt);
	/* The engine drops observers by itself at shutdown. */
	if (!observing) {
		zend_observer_error_register(on_error);
		zend_observer_fiber_switch_register(on_fiber_switch);
		zend_observer_fiber_destroy_register(on_fiber_end);
	}
	observing = true;
}

void sonde_hooks_remove(void)
{
	EACH_HOOK(REMOVE);
	hooks = (sonde_hooks){0};
	observing = false;
}
