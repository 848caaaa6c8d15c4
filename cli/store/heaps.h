/* What is kept of heap snapshots. All of a process's are at hand until it ends, and few after that. */
#ifndef SONDE_STORE_HEAPS_H
#define SONDE_STORE_HEAPS_H

#include "store/axis.h"
#include "store/rises.h"

typedef struct {
	int64_t used, limit;
	labels_id labels;
	uint16_t step;
} heap_point;

/* One thread's memory in use: its last snapshot in each step. */
typedef struct {
	const profile_segment *segment;
	uint64_t thread;
	int64_t largest;
	int64_t stopped; /* when the thread ended before its process, or 0 */
	bool rose;
	ARRAY(heap_point) points;
	/* In each period: the last live snapshot, the last retention, and the largest of the other kinds. */
	snapshots snapshots;
} heap_curve;

/* Zero it. Curves need the axis, and its steps in a period. */
typedef struct {
	time_axis axis;
	int64_t period;
	int64_t snapshot_count, thread_count;
	ARRAY(heap_curve) curves;
	snapshots deaths; /* the latest at memory_limit, in the order of time */
	heap_rises rises;
	/* Private: of the current process. */
	snapshots current;
	map stops;
} heaps;

void heaps_add(heaps *to, const profile_heap *heap);
void heaps_stop_thread(heaps *to, uint64_t thread, int64_t time);
void heaps_end_process(heaps *to, const profile *p);
/* Frees `from`. */
void heaps_merge(heaps *into, heaps *from, const profile_ids *ids);
void heaps_free(heaps *of);

#endif
