/* Socket streams. Bytes are counted for all. Operations are made of those that the application has connected itself: an
 * accepted connection's peer is data, and a wait for that peer is no call of ours. */
#include "sockets.h"
#include "engine/socket_hooks.h"
#include "lock.h"
#include "peer.h"
#include "probes/io.h"
#include "recording/fold.h"
#include "streams.h"

static sonde_shape *define(const char *verb, sonde_text peer)
{
	char text[sizeof("TLS handshake ") + SONDE_TARGET_MAX];
	sonde_draft draft = {text, text + sizeof(text)};

	sonde_draft_add(&draft, sonde_text_of(verb));
	sonde_draft_add(&draft, peer);
	return sonde_shape_define(0, SONDE_OPERATION_NETWORK, sonde_text_between(text, draft.at), peer);
}

/* Later reads add their time to this call. */
static void continue_with(sonde_open_stream *socket, const sonde_call *call)
{
	sonde_shape *old = socket->call.shape;

	socket->call = *call;
	sonde_shape_hold(call->shape);
	sonde_shape_release(old);
}

void sonde_socket_assign(php_stream *stream, const sonde_call *call)
{
	sonde_open_stream *socket = sonde_socket_is_hooked(stream) ? sonde_stream_remember(stream) : NULL;

	if (socket) {
		continue_with(socket, call);
	}
}

typedef struct {
	sonde_call call; /* without a shape if this traffic is no operation */
	bool is_new;
	bool may_fail; /* a call fails once at most */
} traffic;

static traffic begin_traffic(const php_stream *stream, bool writes)
{
	sonde_open_stream *socket = sonde_stream_recall(stream);
	traffic begun = {0};

	if (socket && socket->exchange && sonde_traffic_is_claimed()) {
		continue_with(socket, &begun.call);
	} else if (socket && socket->exchange && writes && !(socket->is_mid_write && socket->call.shape)) {
		begun = (traffic){sonde_call_start(socket->exchange), true, true};
		continue_with(socket, &begun.call);
		socket->has_failed = false;
		return begun;
	} else if (socket) {
		begun = (traffic){socket->call, false, !socket->has_failed};
	}
	begun.call.start = sonde_now();
	return begun;
}

/* The stream may be gone by now. */
static void end_traffic(const php_stream *stream, const traffic *begun, bool writes, size_t size, ssize_t done)
{
	int64_t duration = sonde_now() - begun->call.start;
	sonde_open_stream *socket = begun->call.shape ? sonde_stream_recall(stream) : NULL;

	if (socket) {
		socket->is_mid_write = writes && sonde_write_goes_on(size, done);
		socket->has_failed |= done < 0;
	}
	sonde_io_add(writes ? SONDE_SAMPLE_IO_WRITE : SONDE_SAMPLE_IO_READ, SONDE_IO_SOCKET, SONDE_MAX(done, 0), duration);
}

/* Runs a statement that sets `done`. A database's traffic, which is no operation here, is spared the rest. */
#define RUN_TRAFFIC(stream, writes, size, statement) \
	do { \
		traffic begun = begin_traffic(stream, writes); \
		if (begun.call.shape) { \
			SONDE_CALL_RUN(begun.call, begun.is_new, statement, begun.may_fail &&done < 0); \
		} else { \
			statement; \
		} \
		end_traffic(stream, &begun, writes, size, done); \
	} while (0)

static ssize_t on_read(const php_stream_ops *next, php_stream *stream, char *buffer, size_t size)
{
	volatile ssize_t done;

	if (!sonde_operations_are_on()) {
		return next->read(stream, buffer, size);
	}
	RUN_TRAFFIC(stream, false, size, done = next->read(stream, buffer, size));
	return done;
}

static ssize_t on_write(const php_stream_ops *next, php_stream *stream, const char *buffer, size_t size)
{
	volatile ssize_t done;

	if (!sonde_operations_are_on()) {
		return next->write(stream, buffer, size);
	}
	RUN_TRAFFIC(stream, true, size, done = next->write(stream, buffer, size));
	return done;
}

/* stream_socket_sendto() and stream_socket_recvfrom(). What is peeked at will be read again. */
static int transfer(const php_stream_ops *next, php_stream *stream, int value, php_stream_xport_param *request)
{
	bool writes = request->op == STREAM_XPORT_OP_SEND, peeks = !writes && (request->inputs.flags & STREAM_PEEK);
	volatile ssize_t done;
	volatile int result;

	/* Nothing repeats a short send, so its size is given as none. */
	RUN_TRAFFIC(stream, writes, 0, {
		result = next->set_option(stream, PHP_STREAM_OPTION_XPORT_API, value, request);
		done = peeks || (request->outputs.returncode < 0 && errno == EAGAIN) ? 0 : request->outputs.returncode;
	});
	return result;
}

/* With ssl:// and tls://, this includes the handshake. */
static int connect_to(const php_stream_ops *next, php_stream *stream, int value, php_stream_xport_param *request)
{
	sonde_peer_buffer buffer;
	sonde_text name = {request->inputs.name, request->inputs.namelen};
	/* Swoole has one label for all kinds. */
	bool is_local = strcmp(next->label, "unix_socket") == 0 || strcmp(next->label, "udg_socket") == 0 ||
		(strcmp(next->label, SONDE_SWOOLE_SOCKET) == 0 &&
			(memchr(name.bytes, '/', name.length) == name.bytes || !memchr(name.bytes, ':', name.length)));
	sonde_text peer = is_local ? sonde_peer_of_path(&buffer, name) : sonde_peer_of_address(&buffer, name);
	sonde_open_stream *socket = sonde_stream_remember(stream);
	volatile int result;

	if (socket) {
		socket->exchange = sonde_shape_hold(define("exchange ", peer));
	}
	sonde_call call = sonde_call_start(define("connect ", peer));
	if (socket) {
		continue_with(socket, &call);
	}
	SONDE_CALL_RUN(call, 1, result = next->set_option(stream, PHP_STREAM_OPTION_XPORT_API, value, request),
		result != PHP_STREAM_OPTION_RETURN_OK || request->outputs.returncode < 0);
	return result;
}

/* As after STARTTLS. On a stream that does not block, PHP is asked again until the answer is not 0. */
static int shake_hands(
	const php_stream_ops *next, php_stream *stream, int value, php_stream_xport_crypto_param *request)
{
	sonde_open_stream *socket = sonde_stream_recall(stream);
	bool is_own = socket && socket->exchange;
	sonde_call call = sonde_call_start(is_own ? define("TLS handshake ", sonde_shape_target(socket->exchange)) : NULL);
	volatile int result = PHP_STREAM_OPTION_RETURN_ERR;

	if (is_own) {
		continue_with(socket, &call);
	}
	SONDE_CALL_RUN(call, result != PHP_STREAM_OPTION_RETURN_OK || request->outputs.returncode != 0,
		result = next->set_option(stream, PHP_STREAM_OPTION_CRYPTO_API, value, request),
		result != PHP_STREAM_OPTION_RETURN_OK || request->outputs.returncode < 0);
	return result;
}

static int on_set_option(const php_stream_ops *next, php_stream *stream, int option, int value, void *parameter)
{
	php_stream_xport_param *request = parameter;
	php_stream_xport_crypto_param *crypto = parameter;

	if (option == PHP_STREAM_OPTION_XPORT_API && sonde_operations_are_on()) {
		if (request->op == STREAM_XPORT_OP_SEND || request->op == STREAM_XPORT_OP_RECV) {
			return transfer(next, stream, value, request);
		}
		if ((request->op == STREAM_XPORT_OP_CONNECT || request->op == STREAM_XPORT_OP_CONNECT_ASYNC) &&
			!sonde_traffic_is_claimed()) {
			return connect_to(next, stream, value, request);
		}
	}
	if (option == PHP_STREAM_OPTION_CRYPTO_API && crypto->op == STREAM_XPORT_CRYPTO_OP_ENABLE &&
		crypto->inputs.activate && sonde_operations_are_on() && !sonde_traffic_is_claimed()) {
		return shake_hands(next, stream, value, crypto);
	}
	return next->set_option(stream, option, value, parameter);
}

/* As the pipes of one program do. */
static bool share_call(const php_stream *one, const php_stream *other)
{
	const sonde_open_stream *a = sonde_stream_recall(one), *b = sonde_stream_recall(other);

	return a && b && a->call.shape == b->call.shape && a->call.start == b->call.start;
}

/* A stream that stands for all that stream_select() is asked about, or NULL. It is only compared, so it may be any
 * resource's. */
static const php_stream *only_stream(zend_execute_data *execute_data)
{
	const php_stream *only = NULL;

	for (uint32_t number = 1; number <= 3; number++) {
		const zval *set = sonde_argument(execute_data, number);
		zval *member;

		if (!set || Z_TYPE_P(set) != IS_ARRAY) {
			continue;
		}
		ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(set), member)
		{
			ZVAL_DEREF(member);
			if (Z_TYPE_P(member) != IS_RESOURCE || (only && !share_call(only, Z_RES_VAL_P(member)))) {
				return NULL;
			}
			only = Z_RES_VAL_P(member);
		}
		ZEND_HASH_FOREACH_END();
	}
	return only;
}

/* Clients of SMTP and AMQP wait for a reply here, and then read it at once. */
static SONDE_WRAPPER(around_select)
{
	const php_stream *stream = only_stream(execute_data);
	sonde_call call = stream ? begin_traffic(stream, false).call : (sonde_call){0};

	SONDE_CALL_RUN(call, 0, wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU), false);
}

static SONDE_WRAPPER(around_pair)
{
	zval *end;

	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (Z_TYPE_P(return_value) != IS_ARRAY) {
		return;
	}
	ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(return_value), end)
	{
		if (Z_TYPE_P(end) == IS_RESOURCE && Z_RES_TYPE_P(end) == php_file_le_stream()) {
			sonde_socket_hooks_add(Z_RES_VAL_P(end));
		}
	}
	ZEND_HASH_FOREACH_END();
}

static void on_closing(php_stream *stream)
{
	sonde_stream_forget(stream);
}

static void install(void)
{
	sonde_socket_hooks_install(&(sonde_socket_hooks){on_read, on_write, on_set_option, on_closing});
}

static const sonde_builtin builtins[] = {
	{NULL, "stream_select", around_select},
	{NULL, "stream_socket_pair", around_pair},
	{0},
};

const sonde_client sonde_client_sockets = {
	.builtins = builtins, .install = install, .renew = sonde_socket_hooks_renew, .remove = sonde_socket_hooks_remove};
