/* What belongs to a fiber and changes with it: its labels, the operation that it is in, and its request. A new fiber
 * starts with the labels and the request of the code that starts it. PHP thread. */
#ifndef SONDE_FIBERS_H
#define SONDE_FIBERS_H

#include "request.h"

#include "zend_fibers.h"

typedef struct {
	sonde_labels *labels;
	sonde_request *request; /* its own, which may have ended; or NULL */
	uint64_t operation;
	const zend_execute_data *top;
} sonde_suspended_fiber;

/* `top` is the top frame of `from`, or NULL if that is unknown. */
void sonde_fibers_switch(
	sonde_thread *thread, const zend_fiber_context *from, const zend_fiber_context *to, const zend_execute_data *top);
/* NULL for the main one. */
const void *sonde_fibers_running(void);
/* Makes the request the running fiber's own. */
void sonde_fibers_bind(sonde_request *request);
/* NULL if nothing is kept for that fiber. Valid until the next call. */
sonde_suspended_fiber *sonde_fibers_find(const zend_fiber_context *fiber);
void sonde_fibers_forget(const zend_fiber_context *fiber);
/* At the end of PHP's request. */
void sonde_fibers_clear(sonde_thread *thread);

#endif
