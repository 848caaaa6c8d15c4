/* Recognises the requests of a Swoole server, each of which is a coroutine that runs one of the server's callbacks.
 * Swoole announces its coroutines to the engine's observers as fibers, if it is asked to. Without coroutines, a web
 * request lasts from when Swoole makes its object until the response ends. PHP thread. */
#ifndef SONDE_SWOOLE_H
#define SONDE_SWOOLE_H

#include "engine/wrap.h"
#include "probes/thread.h"

#include "zend_fibers.h"

extern const sonde_builtin sonde_swoole_builtins[];

/* At the start of PHP's request. */
void sonde_swoole_start_request(void);
/* Learns the running request's address from its callback's frame, if it is Swoole's and that is still unknown. */
void sonde_swoole_describe(sonde_thread *thread);
/* First at any switch of fibers. Returns the top frame of the one that stops, or NULL if that is unknown. */
const zend_execute_data *sonde_swoole_leave(sonde_thread *thread, const zend_fiber_context *to);
/* Last at any switch of fibers. */
void sonde_swoole_enter(sonde_thread *thread, const zend_fiber_context *to);

#endif
