/* SIGTERM, SIGINT and SIGHUP ask a verb to finish what it can and end. They interrupt nothing but these waits. */
#ifndef SONDE_UTIL_STOP_H
#define SONDE_UTIL_STOP_H

#include <stdbool.h>
#include <stdint.h>

void stop_watch(void);
bool stop_requested(void);
/* The time for a last delivery is over, or a second signal came. */
bool stop_overdue(void);
/* Returns early at a signal. */
void stop_sleep(int64_t duration);

#endif
