/* The life of recording in one process: when it begins, its threads, forks and its end. */
#ifndef SONDE_PROCESS_H
#define SONDE_PROCESS_H

#include "recording/writer.h"

/* When the engine has started. It starts no thread: a server's master has yet to fork. */
void sonde_process_prepare(void);
/* At the start of each of PHP's requests. Sets sonde_current if this one is recorded. */
void sonde_process_enter(void);
/* PHP thread. Starts what is not running yet, and tries again what was refused. */
void sonde_process_start(void);
/* False if a thread is stuck on the disk, so that the library must stay loaded. */
bool sonde_process_stop(void);

/* PHP thread. Waits at most SONDE_WRITER_PATIENCE. */
bool sonde_process_flush(void);
/* PHP thread, where PHP's own log may be used. */
void sonde_process_report_problems(void);

/* The CPU time of Sonde's threads. */
int64_t sonde_process_own_cpu(void);
/* NULL, or why nothing is recorded. */
const char *sonde_process_why_off(void);
/* NULL when nothing is recorded. */
sonde_writer *sonde_process_writer(void);

#endif
