/* One tick of the sampler on one PHP thread: where it waits, if it does, and a fine sample if it runs. */
#ifndef SONDE_WAIT_H
#define SONDE_WAIT_H

#include "thread.h"

extern const sonde_state_layout sonde_wait_layout;

typedef struct {
	int64_t time;
	int64_t elapsed; /* the time that this tick stands for */
	int64_t sleep_cost; /* the sampler's CPU time for the sleep before it; 0 if not measured */
} sonde_tick;

/* Sampler thread. False if the thread is not in a request. */
bool sonde_wait_visit(sonde_thread *thread, const sonde_tick *tick);
/* Sampler thread. How long the thread can go without a look, if it is in a long wait; else 0. */
int64_t sonde_wait_patience(sonde_thread *thread);
/* Sampler thread. Closes what it holds open for the thread. */
void sonde_wait_forget(sonde_thread *thread);

#endif
