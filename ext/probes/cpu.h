/* CPU samples from a timer on the thread's CPU clock, whose signal runs the walker on that thread. The trigger calls
 * all of this, under its lock. */
#ifndef SONDE_CPU_H
#define SONDE_CPU_H

#include "thread.h"

#include <signal.h>

extern const sonde_state_layout sonde_cpu_layout;

/* Ignored by default, so a late or stray one can never kill a process: not after exec, nor if the application resets
 * it. PHP itself has no use for it. */
#define SONDE_SIGNAL SIGURG

/* Installs the handler, again if someone has replaced it. Signals that are not ours go on to their handler. */
bool sonde_cpu_take_signal(sonde_writer *writer);
void sonde_cpu_return_signal(void);
/* In a forked child, whose threads are gone. */
void sonde_cpu_forget_threads(void);

/* On the PHP thread: lets it receive the signal, on a stack that is large enough even inside a small fiber. */
void sonde_cpu_prepare_thread(pid_t thread_id);
void sonde_cpu_release_thread(void);
/* Before the thread has a timer. */
void sonde_cpu_seed(sonde_thread *thread, uint64_t seed);

/* A period of 0 deletes the timer. */
bool sonde_cpu_set_timer(sonde_thread *thread, int64_t period, double phase);
void sonde_cpu_pause_timer(sonde_thread *thread, bool paused);

#endif
