#include "pipes.h"
#include "engine/file_hooks.h"
#include "lock.h"
#include "streams.h"

void sonde_pipe_assign(const zval *value, const sonde_call *call)
{
	bool is_stream = Z_TYPE_P(value) == IS_RESOURCE && Z_RES_TYPE_P(value) == php_file_le_stream();
	php_stream *stream = is_stream ? Z_RES_VAL_P(value) : NULL;

	if (!stream || !call->shape || !php_stream_is(stream, PHP_STREAM_IS_STDIO)) {
		return;
	}
	sonde_open_stream *pipe = sonde_stream_remember(stream);
	if (pipe) {
		pipe->call = *call;
		sonde_shape_hold(call->shape);
	}
}

/* False unless the stream is a program's, and its time is not being taken already. */
static bool resume(const php_stream *stream, sonde_call *call)
{
	const sonde_open_stream *pipe = sonde_stream_recall(stream);

	if (!pipe || !pipe->call.shape || sonde_traffic_is_claimed()) {
		return false;
	}
	*call = pipe->call;
	call->start = sonde_now();
	return true;
}

ssize_t sonde_pipe_read(php_stream *stream, char *buffer, size_t size)
{
	sonde_call call;
	volatile ssize_t done;

	if (!resume(stream, &call)) {
		return sonde_next_file_ops.read(stream, buffer, size);
	}
	SONDE_CALL_RUN(call, 0, done = sonde_next_file_ops.read(stream, buffer, size), false);
	return done;
}

ssize_t sonde_pipe_write(php_stream *stream, const char *buffer, size_t size)
{
	sonde_call call;
	volatile ssize_t done;

	if (!resume(stream, &call)) {
		return sonde_next_file_ops.write(stream, buffer, size);
	}
	SONDE_CALL_RUN(call, 0, done = sonde_next_file_ops.write(stream, buffer, size), false);
	return done;
}

static int close_stream(php_stream *stream, int close_handle)
{
	sonde_stream_forget(stream);
	return sonde_next_file_ops.close(stream, close_handle);
}

int sonde_pipe_close(php_stream *stream, int close_handle)
{
	sonde_call call;
	volatile int result;

	if (!resume(stream, &call)) {
		return close_stream(stream, close_handle);
	}
	SONDE_CALL_RUN(call, 0, result = close_stream(stream, close_handle), false);
	return result;
}
