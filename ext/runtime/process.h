/* Whether this process records, and the hooks that it then needs, from the engine's start to its end. */
#ifndef SONDE_PROCESS_H
#define SONDE_PROCESS_H

#include <stdbool.h>

/* When the engine has started. It starts no thread: a server's master has yet to fork. */
void sonde_process_prepare(void);
/* At the start of each of PHP's requests. Sets sonde_current if this one is recorded. */
void sonde_process_enter(void);
/* False if a thread is stuck on the disk, so that the library must stay loaded. */
bool sonde_process_stop(void);

/* PHP thread, where PHP's own log may be used. */
void sonde_process_report_problems(void);
/* NULL, or why nothing is recorded. */
const char *sonde_process_why_off(void);

#endif
