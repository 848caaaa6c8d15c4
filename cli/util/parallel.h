/* Work on several cores. */
#ifndef SONDE_UTIL_PARALLEL_H
#define SONDE_UTIL_PARALLEL_H

#include <stddef.h>

#define PARALLEL_THREADS_MAX 256

/* The CPUs that the command may run on, unless a number has been set; fewer under a limit on address space. */
size_t parallel_threads(void);
void parallel_set_threads(size_t threads);
/* Calls `work` once for each index below `count`, in no order and on any thread, and waits for all. */
void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);

#endif
