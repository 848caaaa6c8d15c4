/* The writer's copy of a thread's sampled live blocks, and the snapshots made from it. Writer thread only. */
#ifndef SONDE_LIVE_HEAP_H
#define SONDE_LIVE_HEAP_H

#include "stream.h"

void sonde_live_heap_mark(sonde_stream *stream, sonde_heap_mark mark, const sonde_heap_message *message);
void sonde_live_heap_add(sonde_stream *stream, uint32_t slot, const sonde_alloc_message *alloc, sonde_node *stack);
void sonde_live_heap_free_block(sonde_stream *stream, uint32_t slot, uint64_t used);
void sonde_live_heap_forget_block(sonde_stream *stream, uint32_t slot);
void sonde_live_heap_thin(sonde_stream *stream, double least_weight);
/* The heap was wiped, or is watched no longer. */
void sonde_live_heap_end(sonde_stream *stream);
/* Writes the snapshots that are due. */
void sonde_live_heap_settle(sonde_stream *stream, sonde_drain how);
void sonde_live_heap_free(sonde_stream *stream);

#endif
