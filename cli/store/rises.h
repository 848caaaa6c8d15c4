/* Heaps that kept growing after their warm-up, each reduced to the difference of two of its snapshots. */
#ifndef SONDE_STORE_RISES_H
#define SONDE_STORE_RISES_H

#include "store/snapshot.h"

typedef struct {
	frame_id site;
	function_id builtin; /* that the line called to allocate, or 0 */
	int64_t bytes, blocks; /* gained */
	bool container; /* its blocks get larger: an array or string that is appended to */
	stack_id stack; /* its heaviest in the later snapshot, or 0 */
} growth_site;

typedef struct {
	const profile_segment *segment;
	uint64_t thread;
	int64_t bytes, requests, duration; /* between the two */
	int64_t used, limit; /* at its last snapshot */
	bool level; /* it has worked without growing for the last fifth of its snapshots, as a full cache does */
	ARRAY(growth_site) sites; /* a site may be there twice */
} heap_rise;

typedef struct {
	ARRAY(heap_rise) all;
	int64_t watched; /* heaps with enough snapshots to tell */
} heap_rises;

/* Takes all snapshots of one thread, in the order of time. Returns whether a heap of it rose. */
bool rises_add_thread(heap_rises *to, const profile *p, const snapshot *all, size_t count);
/* Frees `from`. */
void rises_merge(heap_rises *into, heap_rises *from, const profile_ids *ids);
void rises_free(heap_rises *of);

#endif
