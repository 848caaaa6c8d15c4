/* Chooses how CPU time is sampled, the signal or the interrupt, and at what rate, for the whole process. */
#ifndef SONDE_TRIGGER_H
#define SONDE_TRIGGER_H

#include "thread.h"

extern const sonde_state_layout sonde_trigger_layout;

/* Before Sonde's threads start. `sampler` is woken when the rate changes. */
void sonde_trigger_start(sonde_writer *writer, sonde_background *sampler);
void sonde_trigger_stop(void);
/* In a forked child, which has no timers. */
void sonde_trigger_forget(void);

/* On the PHP thread. */
void sonde_trigger_add_thread(sonde_thread *thread, bool forked);
void sonde_trigger_remove_thread(sonde_thread *thread);
/* Around a built-in that may take or block the signal. The first returns what the second needs. */
bool sonde_trigger_pause(sonde_thread *thread);
void sonde_trigger_resume(sonde_thread *thread, bool was_blocked);
/* Whether the application has pcntl handlers that are to wait for its own dispatch. Any interrupt would run them. */
void sonde_trigger_defer_signals(sonde_thread *thread, bool deferred);

/* Writer thread. Applies a boost or ends it, and takes the signal back from C code that took it. */
sonde_mode sonde_trigger_review(uint32_t boost_hz);
/* Any thread; also before the start, when it says what would be chosen. */
sonde_mode sonde_trigger_mode(void);

#endif
