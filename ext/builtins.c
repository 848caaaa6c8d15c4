#include "builtins.h"
#include "engine/hooks.h"
#include "probes/trigger.h"
#include "process.h"
#include "request.h"

static zif_handler ffi_free, compact_heap, set_handler, set_mask, replace_process, finish_request;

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

static ZEND_NAMED_FUNCTION(around_set_handler)
{
	with_timer_paused(set_handler, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static ZEND_NAMED_FUNCTION(around_set_mask)
{
	with_timer_paused(set_mask, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static ZEND_NAMED_FUNCTION(around_replace_process)
{
	sonde_process_flush();
	with_timer_paused(replace_process, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static ZEND_NAMED_FUNCTION(around_finish_request)
{
	finish_request(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (sonde_current) {
		sonde_request_responded(sonde_current);
	}
}

static const struct {
	const char *class, *function;
	zif_handler wrapper, *original;
} wrapped[] = {
	{"ffi", "free", around_ffi_free, &ffi_free},
	{NULL, "gc_mem_caches", around_compact_heap, &compact_heap},
	{NULL, "pcntl_signal", around_set_handler, &set_handler},
	{NULL, "pcntl_sigprocmask", around_set_mask, &set_mask},
	{NULL, "pcntl_exec", around_replace_process, &replace_process},
	{NULL, "fastcgi_finish_request", around_finish_request, &finish_request},
};

void sonde_builtins_wrap(void)
{
	for (size_t i = 0; i < SONDE_COUNT(wrapped); i++) {
		sonde_hooks_wrap(wrapped[i].class, wrapped[i].function, wrapped[i].wrapper, wrapped[i].original);
	}
}

void sonde_builtins_unwrap(void)
{
	for (size_t i = 0; i < SONDE_COUNT(wrapped); i++) {
		sonde_hooks_unwrap(wrapped[i].class, wrapped[i].function, wrapped[i].wrapper, wrapped[i].original);
	}
}
