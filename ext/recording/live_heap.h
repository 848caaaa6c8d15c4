/* The writer's copy of a thread's sampled live blocks, and the snapshots made from it. Writer thread only. */
#ifndef SONDE_LIVE_HEAP_H
#define SONDE_LIVE_HEAP_H

#include "stream.h"

/* Where a sampled block came from. */
typedef struct {
	sonde_node *stack; /* NULL in an empty slot */
	sonde_node *endpoint; /* a frame with its name; NULL outside requests, and until it is named */
	double bytes;
} sonde_origin;

void sonde_origin_assign(sonde_stacks *stacks, sonde_origin *holder, const sonde_origin *origin);
/* Its string in the segment. */
uint32_t sonde_origin_endpoint(sonde_segment *segment, const sonde_origin *origin);

/* Fills an empty origin for each slot. */
void sonde_live_heap_origins(sonde_stream *stream, sonde_origin *origins);
/* Gives the blocks of the stream's request the endpoint that it has now. */
void sonde_live_heap_name_blocks(sonde_stream *stream, const sonde_known_request *request);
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
