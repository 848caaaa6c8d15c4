/* Allocation samples: exponential gaps in bytes, and each sample weighted by the inverse of its own chance. PHP thread.
 */
#ifndef SONDE_ALLOC_H
#define SONDE_ALLOC_H

#include "thread.h"

extern const sonde_state_layout sonde_alloc_layout;

/* Hooks the heap for a request that had this chance of being hooked. */
void sonde_alloc_begin(sonde_thread *thread, double share, bool is_script);
void sonde_alloc_end(sonde_thread *thread);
/* Every job is sampled, so this hooks the heap if the request around it has not. */
void sonde_alloc_begin_job(sonde_thread *thread);
/* In a forked child, goes on as the parent did. */
void sonde_alloc_inherit(sonde_thread *thread, const sonde_thread *parent);
bool sonde_alloc_is_hooked(const sonde_thread *thread);

/* The heap's greatest size at the last reset or any sample since. */
size_t sonde_alloc_peak(const sonde_thread *thread);
void sonde_alloc_reset_peak(sonde_thread *thread);

/* In a debug-stats build, brings the feed's exact counters up to date. */
void sonde_alloc_count(sonde_thread *thread);

#endif
