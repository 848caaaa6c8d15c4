/* Sees the traffic of socket streams. Their tables of operations are read-only, so each new stream is pointed to a
 * copy. */
#ifndef SONDE_SOCKET_HOOKS_H
#define SONDE_SOCKET_HOOKS_H

#include "compat.h"

/* The label of the streams that Swoole makes in place of PHP's. */
#define SONDE_SWOOLE_SOCKET "socket/coroutine"

/* Called on a PHP thread. The first three must call their namesake in `next`. That may run PHP code, such as an error
 * handler, which may close the stream. */
typedef struct {
	ssize_t (*read)(const php_stream_ops *next, php_stream *stream, char *buffer, size_t size);
	ssize_t (*write)(const php_stream_ops *next, php_stream *stream, const char *buffer, size_t size);
	int (*set_option)(const php_stream_ops *next, php_stream *stream, int option, int value, void *parameter);
	void (*closing)(php_stream *stream);
} sonde_socket_hooks;

/* Before other PHP threads exist, and after they have ended. Streams that are still open then need no code of Sonde's.
 */
void sonde_socket_hooks_install(const sonde_socket_hooks *hooks);
void sonde_socket_hooks_remove(void);
/* Hooks the transports that have been replaced since. Only where PHP has one thread. */
void sonde_socket_hooks_renew(void);
/* For a stream that no transport has made, such as one of a pair. Keeps errno. */
void sonde_socket_hooks_add(php_stream *stream);
bool sonde_socket_is_hooked(const php_stream *stream);

#endif
