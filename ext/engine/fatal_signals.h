/* A last moment before a signal that asks for an end kills the process. A signal that anyone handles or ignores is left
 * alone. PHP thread. */
#ifndef SONDE_FATAL_SIGNALS_H
#define SONDE_FATAL_SIGNALS_H

#include <signal.h>

/* When the hooks are installed. `last_words` runs in a signal handler, on any of the program's threads. */
void sonde_fatal_signals_prepare(void (*last_words)(void));
/* At the start of each of PHP's requests. */
void sonde_fatal_signals_start_request(void);
/* When the application may have given a signal its default action back. */
void sonde_fatal_signals_renew(void);
void sonde_fatal_signals_unwatch(void);
/* Gives a signal its default action, and unblocks it. Async-signal-safe. */
void sonde_fatal_signals_let_through(int number);
/* Any thread: blocks them there. */
void sonde_fatal_signals_hold(sigset_t *before);

#endif
