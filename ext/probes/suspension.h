/* The time that a request spends suspended while its thread serves others, or none. The sampler sees only the running
 * stack, so this is timed, and charged to the stack of the fiber that takes the request up again. PHP thread. */
#ifndef SONDE_SUSPENSION_H
#define SONDE_SUSPENSION_H

#include "thread.h"

extern const sonde_state_layout sonde_suspension_layout;

/* The request, its labels and its operation are the thread's again. `top` is the fiber's top frame, or NULL. */
void sonde_suspension_end(sonde_thread *thread, const zend_execute_data *top, int64_t duration);

#endif
