#include "builtins.h"
#include "engine/fatal_signals.h"
#include "engine/heap_hook.h"
#include "engine/hooks.h"
#include "probes/timeline.h"
#include "probes/trigger.h"
#include "recorder.h"
#include "request.h"
#include "usage.h"

static zif_handler ffi_free, compact_heap, set_handler, set_async, set_mask, replace_process, finish_request,
	reset_opcache, get_usage, get_times;
static zend_result (*shut_down_pcntl)(SHUTDOWN_FUNC_ARGS);
static bool pcntl_is_wrapped;

/* What the request has told pcntl, whose own globals are private. */
static SONDE_THREAD_LOCAL struct {
	bool has_actions, has_handlers, async;
} pcntl;

/* With custom handlers set, FFI takes PHP's memory for libc's, and aborts in free(). */
static ZEND_NAMED_FUNCTION(around_ffi_free)
{
	sonde_heap_hook_call_ffi_free(ffi_free, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static ZEND_NAMED_FUNCTION(around_compact_heap)
{
	sonde_heap_hook_call_unhooked(compact_heap, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

/* The application's handler must not get our signal, nor find it pending. */
static void with_timer_paused(zif_handler builtin, INTERNAL_FUNCTION_PARAMETERS)
{
	bool was_blocked = sonde_current && sonde_trigger_pause(sonde_current);

	builtin(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (sonde_current) {
		int saved = errno;
		sonde_trigger_resume(sonde_current, was_blocked);
		errno = saved;
	}
}

static void tell_trigger(void)
{
	if (sonde_current) {
		sonde_trigger_defer_signals(sonde_current, pcntl.has_handlers && !pcntl.async);
	}
}

static ZEND_NAMED_FUNCTION(around_set_async)
{
	zval *enable = ZEND_NUM_ARGS() == 1 ? ZEND_CALL_ARG(execute_data, 1) : NULL;

	set_async(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (enable && Z_TYPE_P(enable) != IS_NULL && !EG(exception)) {
		pcntl.async = zend_is_true(enable);
		tell_trigger();
	}
}

static ZEND_NAMED_FUNCTION(around_set_handler)
{
	pcntl.has_handlers |= ZEND_NUM_ARGS() >= 2 && Z_TYPE_P(ZEND_CALL_ARG(execute_data, 2)) != IS_LONG;
	tell_trigger();
	with_timer_paused(set_handler, INTERNAL_FUNCTION_PARAM_PASSTHRU);
	pcntl.has_actions = true;
	sonde_fatal_signals_renew();
}

/* It gives the signals that the request had set their default action. */
static zend_result around_shut_down_pcntl(SHUTDOWN_FUNC_ARGS)
{
	zend_result result = shut_down_pcntl(SHUTDOWN_FUNC_ARGS_PASSTHRU);

	if (pcntl.has_actions) {
		sonde_fatal_signals_renew();
	}
	pcntl.has_actions = false;
	return result;
}

static ZEND_NAMED_FUNCTION(around_set_mask)
{
	with_timer_paused(set_mask, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static ZEND_NAMED_FUNCTION(around_replace_process)
{
	sonde_recorder_flush();
	with_timer_paused(replace_process, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static ZEND_NAMED_FUNCTION(around_finish_request)
{
	finish_request(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (sonde_current) {
		sonde_request_responded(sonde_current);
	}
}

/* Where the engine has no hook for restarts, this is the only kind that can be seen. */
static ZEND_NAMED_FUNCTION(around_reset_opcache)
{
	reset_opcache(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (!SONDE_HAS_RESTART_HOOK && Z_TYPE_P(return_value) == IS_TRUE) {
		sonde_timeline_opcache_restart("user");
	}
}

static ZEND_NAMED_FUNCTION(around_get_usage)
{
	sonde_usage_call_getrusage(get_usage, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static ZEND_NAMED_FUNCTION(around_get_times)
{
	sonde_usage_call_times(get_times, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static const struct {
	const char *class, *function;
	zif_handler wrapper, *original;
} wrapped[] = {
	{"ffi", "free", around_ffi_free, &ffi_free},
	{NULL, "gc_mem_caches", around_compact_heap, &compact_heap},
	{NULL, "pcntl_signal", around_set_handler, &set_handler},
	{NULL, "pcntl_async_signals", around_set_async, &set_async},
	{NULL, "pcntl_sigprocmask", around_set_mask, &set_mask},
	{NULL, "pcntl_exec", around_replace_process, &replace_process},
	{NULL, "fastcgi_finish_request", around_finish_request, &finish_request},
	{NULL, "opcache_reset", around_reset_opcache, &reset_opcache},
	{NULL, "getrusage", around_get_usage, &get_usage},
	{NULL, "posix_times", around_get_times, &get_times},
};

static zend_module_entry *find_pcntl(void)
{
	return zend_hash_str_find_ptr(&module_registry, ZEND_STRL("pcntl"));
}

void sonde_builtins_wrap(void)
{
	zend_module_entry *module = find_pcntl();

	/* After a reload, a pcntl that was shut down before Sonde but not unloaded is still wrapped. */
	if (module && module->request_shutdown_func && module->request_shutdown_func != around_shut_down_pcntl &&
		!pcntl_is_wrapped) {
		pcntl_is_wrapped = true;
		shut_down_pcntl = module->request_shutdown_func;
		module->request_shutdown_func = around_shut_down_pcntl;
	}
	for (size_t i = 0; i < SONDE_COUNT(wrapped); i++) {
		sonde_hooks_wrap(wrapped[i].class, wrapped[i].function, wrapped[i].wrapper, wrapped[i].original);
	}
}

void sonde_builtins_unwrap(void)
{
	zend_module_entry *module = find_pcntl();

	if (module && module->request_shutdown_func == around_shut_down_pcntl) {
		module->request_shutdown_func = shut_down_pcntl;
	}
	pcntl_is_wrapped = false;
	for (size_t i = 0; i < SONDE_COUNT(wrapped); i++) {
		sonde_hooks_unwrap(wrapped[i].class, wrapped[i].function, wrapped[i].wrapper, wrapped[i].original);
	}
}

void sonde_builtins_end_request(void)
{
	bool had_handlers = pcntl.has_handlers;

	pcntl.has_handlers = pcntl.async = false;
	if (had_handlers) {
		tell_trigger();
	}
}
