/* One tick of the sampler on one PHP thread: where it waits, if it does, and a fine sample if it runs. */
#ifndef SONDE_WAIT_H
#define SONDE_WAIT_H

#include "thread.h"

/* Sampler thread. `elapsed` is the time that this tick stands for. False if the thread is not in a request. */
bool sonde_wait_visit(sonde_thread *thread, int64_t now, int64_t elapsed);
/* Sampler thread. Closes what it holds open for the thread. */
void sonde_wait_forget(sonde_thread *thread);

#endif
