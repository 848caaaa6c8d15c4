/* Which sampled blocks are still live. The writer keeps their stacks and makes the snapshots. PHP thread. */
#ifndef SONDE_HEAP_H
#define SONDE_HEAP_H

#include "thread.h"

extern const sonde_state_layout sonde_heap_layout;

void sonde_heap_begin(sonde_thread *thread, bool is_script);
/* For the heap hook: not zero at the index of each tracked block. */
const uint8_t *sonde_heap_filter(const sonde_thread *thread);
void sonde_heap_end(sonde_thread *thread);

/* The slot for a sampled block, or SONDE_NO_HEAP_SLOT. Thinning may raise the weight. */
uint32_t sonde_heap_admit(sonde_thread *thread, const void *block, double *weight);
/* Once the writer is sure to hear of it. */
void sonde_heap_track(sonde_thread *thread, uint32_t slot, const void *block, double weight);
void sonde_heap_untrack(sonde_thread *thread, const void *block);
/* SONDE_NO_HEAP_SLOT if it is not tracked. */
uint32_t sonde_heap_slot_of(sonde_thread *thread, const void *block);
/* Makes the hook tell when this block is freed, though it is not tracked. */
void sonde_heap_pass_filter(sonde_thread *thread, const void *block);

sonde_heap_message sonde_heap_moment(sonde_thread *thread);
/* Asks for a snapshot. */
void sonde_heap_mark_now(sonde_thread *thread, sonde_heap_mark mark);
/* The request is dying at memory_limit. */
void sonde_heap_at_limit(sonde_thread *thread);
/* Whether that has happened since the last call. */
bool sonde_heap_take_limit_hit(sonde_thread *thread);

#endif
