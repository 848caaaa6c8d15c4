#include "builtins.h"
#include "clients/clients.h"
#include "engine/fatal_signals.h"
#include "engine/heap_hook.h"
#include "engine/vm.h"
#include "engine/wrap.h"
#include "frankenphp.h"
#include "probes/timeline.h"
#include "probes/trigger.h"
#include "recorder.h"
#include "recording/copy.h"
#include "request.h"
#include "swoole.h"
#include "usage.h"

static zend_result (*shut_down_pcntl)(SHUTDOWN_FUNC_ARGS);
static uint32_t modules_wrapped; /* the first so many of the registry */
static bool clients_are_wrapped, pcntl_is_wrapped;

/* What the request has told pcntl, whose own globals are private. */
static SONDE_THREAD_LOCAL struct {
	bool has_actions, has_handlers, async;
} pcntl;

/* With custom handlers set, FFI takes PHP's memory for libc's, and aborts in free(). */
static SONDE_WRAPPER(around_ffi_free)
{
	sonde_heap_hook_call_ffi_free(wrapped->original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static SONDE_WRAPPER(around_compact_heap)
{
	sonde_heap_hook_call_unhooked(wrapped->original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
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

static SONDE_WRAPPER(around_set_async)
{
	zval *enable = ZEND_NUM_ARGS() == 1 ? ZEND_CALL_ARG(execute_data, 1) : NULL;

	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (enable && Z_TYPE_P(enable) != IS_NULL && !EG(exception)) {
		pcntl.async = zend_is_true(enable);
		tell_trigger();
	}
}

static SONDE_WRAPPER(around_set_handler)
{
	pcntl.has_handlers |= ZEND_NUM_ARGS() >= 2 && Z_TYPE_P(ZEND_CALL_ARG(execute_data, 2)) != IS_LONG;
	tell_trigger();
	with_timer_paused(wrapped->original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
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

static SONDE_WRAPPER(around_set_mask)
{
	with_timer_paused(wrapped->original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static SONDE_WRAPPER(around_replace_process)
{
	sonde_copies_await();
	sonde_recorder_flush();
	with_timer_paused(wrapped->original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static SONDE_WRAPPER(around_finish_request)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (sonde_current) {
		sonde_request_responded(sonde_current);
	}
}

/* Where the engine has no hook for restarts, this is the only kind that can be seen. */
static SONDE_WRAPPER(around_reset_opcache)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (!SONDE_HAS_RESTART_HOOK && Z_TYPE_P(return_value) == IS_TRUE) {
		sonde_timeline_opcache_restart("user");
	}
}

static SONDE_WRAPPER(around_get_usage)
{
	sonde_usage_call_getrusage(wrapped->original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static SONDE_WRAPPER(around_get_times)
{
	sonde_usage_call_times(wrapped->original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

/* A server unloads the extension after each request, and would use up the entry points. */
static SONDE_WRAPPER(around_load)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (sonde_vm_is_command_line()) {
		sonde_builtins_catch_up();
	}
}

static const sonde_builtin builtins[] = {
	{NULL, "dl", around_load},
	{"ffi", "free", around_ffi_free},
	{NULL, "gc_mem_caches", around_compact_heap},
	{NULL, "pcntl_signal", around_set_handler},
	{NULL, "pcntl_async_signals", around_set_async},
	{NULL, "pcntl_sigprocmask", around_set_mask},
	{NULL, "pcntl_exec", around_replace_process},
	{NULL, "fastcgi_finish_request", around_finish_request},
	{NULL, "frankenphp_finish_request", around_finish_request},
	{NULL, "opcache_reset", around_reset_opcache},
	{NULL, "getrusage", around_get_usage},
	{NULL, "posix_times", around_get_times},
	{0},
};

/* NULL stands for all. */
static void wrap_module(const zend_module_entry *module)
{
	sonde_wrap(builtins, NULL, module);
	sonde_wrap(sonde_frankenphp_builtins, NULL, module);
	sonde_wrap(sonde_swoole_builtins, NULL, module);
}

static zend_module_entry *find_pcntl(void)
{
	return zend_hash_str_find_ptr(&module_registry, ZEND_STRL("pcntl"));
}

static void wrap_pcntl(void)
{
	zend_module_entry *module = find_pcntl();

	/* After a reload, a pcntl that was shut down before Sonde but not unloaded is still wrapped. */
	if (module && module->request_shutdown_func && module->request_shutdown_func != around_shut_down_pcntl &&
		!pcntl_is_wrapped) {
		pcntl_is_wrapped = true;
		shut_down_pcntl = module->request_shutdown_func;
		module->request_shutdown_func = around_shut_down_pcntl;
	}
}

/* One at a time, so that pools which load the same extensions first give them the same entry points. */
void sonde_builtins_catch_up(void)
{
	const zend_module_entry *module;
	uint32_t count = 0;

	if (modules_wrapped == 0) {
		return;
	}
	ZEND_HASH_FOREACH_PTR (&module_registry, module) {
		if (++count > modules_wrapped) {
			modules_wrapped = count;
			wrap_module(module);
			if (clients_are_wrapped) {
				sonde_clients_wrap(module);
			}
		}
	}
	ZEND_HASH_FOREACH_END();
	wrap_pcntl();
}

void sonde_builtins_wrap(bool with_clients)
{
	if (modules_wrapped == 0) {
		modules_wrapped = zend_hash_num_elements(&module_registry);
		wrap_module(NULL);
	}
	sonde_builtins_catch_up();
	if (with_clients && !clients_are_wrapped) {
		sonde_clients_wrap(NULL);
	}
	clients_are_wrapped |= with_clients;
}

void sonde_builtins_unwrap(void)
{
	zend_module_entry *module = find_pcntl();

	if (module && module->request_shutdown_func == around_shut_down_pcntl) {
		module->request_shutdown_func = shut_down_pcntl;
	}
	sonde_unwrap_all();
	modules_wrapped = 0;
	clients_are_wrapped = pcntl_is_wrapped = false;
}

void sonde_builtins_end_request(void)
{
	bool had_handlers = pcntl.has_handlers;

	pcntl.has_handlers = pcntl.async = false;
	if (had_handlers) {
		tell_trigger();
	}
}
