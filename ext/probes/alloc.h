/* Allocation samples: exponential gaps in bytes, and each sample weighted by the inverse of its own chance. PHP thread.
 */
#ifndef SONDE_ALLOC_H
#define SONDE_ALLOC_H

#include "thread.h"

/* Hooks the heap for a request that had this chance of being hooked. */
void sonde_alloc_begin(sonde_thread *thread, double share, bool is_script);
void sonde_alloc_end(sonde_thread *thread);
/* In a debug-stats build, brings the feed's exact counters up to date. */
void sonde_alloc_count(sonde_thread *thread);

#endif
