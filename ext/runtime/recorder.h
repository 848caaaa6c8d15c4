/* Sonde's two threads and the PHP threads that they record: their start, forks and their end. */
#ifndef SONDE_RECORDER_H
#define SONDE_RECORDER_H

#include "recording/writer.h"

/* Once recording is wanted, and before other PHP threads exist. `many_users` says that root started this server. */
void sonde_recorder_prepare(bool many_users);
/* PHP thread, once the settings are final. Starts what is not running yet, and tries again what was refused. */
void sonde_recorder_start(void);
/* The same, at the start of each of PHP's requests. Sets sonde_current, or returns false if memory ran out. */
bool sonde_recorder_begin_request(void);
/* PHP thread. Waits at most SONDE_WRITER_PATIENCE. */
bool sonde_recorder_flush(void);
/* The fork handler of the child. */
void sonde_recorder_after_fork(void);
/* False if a thread is stuck on the disk. */
bool sonde_recorder_stop(void);

/* The CPU time of Sonde's threads. */
int64_t sonde_recorder_own_cpu(void);
/* NULL when nothing is recorded. */
sonde_writer *sonde_recorder_writer(void);

#endif
