/* PHP's time limit is a timer on the CPU time of the whole process, so Sonde's threads would use it up while the
 * program waits. They give back what they use. PHP still owns the timer, and sets and cancels it unseen. */
#ifndef SONDE_TIME_LIMIT_H
#define SONDE_TIME_LIMIT_H

#include "base.h"

/* On one of Sonde's threads, every few milliseconds of its CPU time. `refunded` is the thread's own, and starts at 0.
 */
void sonde_time_limit_refund(int64_t *refunded);
/* In a forked child. */
void sonde_time_limit_forget(void);

#endif
