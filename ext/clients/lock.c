/* flock(), which files.c sees for whatever built-in, and sessions. */
#include "lock.h"
#include "client.h"
#include "directories.h"
#include "engine/file_hooks.h"
#include "engine/session.h"

/* The thread's `operation` while a session's call is the innermost. */
static SONDE_THREAD_LOCAL uint64_t session_entry;

bool sonde_session_is_innermost(void)
{
	return SONDE_LOAD(sonde_current->operation) == session_entry;
}

int sonde_lock_take(php_stream *stream, const char *path, int mode, void *parameter)
{
	sonde_call call = sonde_call_start(sonde_directory_shape(SONDE_FILE_FLOCK, path));
	volatile int result;

	SONDE_CALL_RUN(call, 1, result = sonde_next_file_ops.set_option(stream, PHP_STREAM_OPTION_LOCKING, mode, parameter),
		result != 0);
	return result;
}

static sonde_call start_session_call(const char *text)
{
	sonde_call call = sonde_call_start(sonde_shape_define(0, SONDE_OPERATION_LOCK, sonde_text_of(text), SONDE_NO_TEXT));
	uint64_t outer = sonde_call_enter(&call);

	session_entry = call.shape ? SONDE_LOAD(sonde_current->operation) : 0;
	sonde_call_leave(outer);
	return call;
}

/* The variant says whether it writes. In the other state, each of these built-ins does nothing. */
static SONDE_WRAPPER(around_session)
{
	bool writes = wrapped->variant;

	if (sonde_session_is_active() != writes) {
		wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
		return;
	}
	sonde_call call = start_session_call(writes ? "session write" : "session lock");
	SONDE_CALL_RUN(call, 1, wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU),
		sonde_threw_or_gave_false(INTERNAL_FUNCTION_PARAM_PASSTHRU));
}

/* A session that is still open is written when its module shuts down. */
static zend_result around_shut_down(sonde_session_shutdown next, SHUTDOWN_FUNC_ARGS)
{
	if (!sonde_operations_are_on() || !sonde_session_is_active()) {
		return next(SHUTDOWN_FUNC_ARGS_PASSTHRU);
	}
	sonde_call call = start_session_call("session write");
	volatile zend_result result;

	SONDE_CALL_RUN(call, 1, result = next(SHUTDOWN_FUNC_ARGS_PASSTHRU), false);
	return result;
}

static void install(void)
{
	sonde_session_hook_install(around_shut_down);
}

static const sonde_builtin builtins[] = {
	{NULL, "session_start", around_session, false},
	{NULL, "session_write_close", around_session, true},
	{NULL, "session_commit", around_session, true},
	{0},
};

const sonde_client sonde_client_lock = {.builtins = builtins, .install = install, .remove = sonde_session_hook_remove};
