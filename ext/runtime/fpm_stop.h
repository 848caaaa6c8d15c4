/* Told to stop by SIGTERM or SIGINT, FPM's master sends its workers SIGTERM and, by default, SIGKILL microseconds
 * later. So Sonde sends that SIGTERM first to those that record, and holds the master back until they have written. */
#ifndef SONDE_FPM_STOP_H
#define SONDE_FPM_STOP_H

#include <signal.h>
#include <stdbool.h>

/* In FPM's master, at start-up. Without it the others do nothing. */
void sonde_fpm_stop_prepare(void);
/* In a worker, at each request, once SIGTERM is watched. */
void sonde_fpm_stop_enter_worker(bool records);
/* In a worker's signal handler, when all is written. If Sonde sent the signal, it dies here of the master's own. */
void sonde_fpm_stop_await_master(void);
/* When all is written. If Sonde has sent SIGTERM to a worker that was leaving anyway, it is added to `mask`. */
void sonde_fpm_stop_release(sigset_t *mask);

#endif
