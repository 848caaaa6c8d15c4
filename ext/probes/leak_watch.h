/* Tells from the heap's size between jobs when a worker is worth a copy. A healthy worker grows too, but by loading
 * code, in a few large steps, or in a sawtooth. A leak sets one record after another. */
#ifndef SONDE_LEAK_WATCH_H
#define SONDE_LEAK_WATCH_H

#include "recording/base.h"

#define SONDE_LEAK_BYTES_MIN (4 << 20)
#define SONDE_LEAK_RECORDS_MIN 8

/* Zero it. */
typedef struct {
	size_t base; /* the heap after the warm-up */
	size_t record, last;
	uint32_t records; /* since the heap last fell back */
	uint32_t files;
	size_t next; /* once there has been a copy, the size for another */
} sonde_leak_watch;

/* After each job. `files` counts those that have been included. True if a copy is due. */
static inline bool sonde_leak_watch_add(sonde_leak_watch *watch, size_t used, uint32_t files)
{
	size_t marked = SONDE_MAX(watch->base / 4, SONDE_LEAK_BYTES_MIN);

	if (!watch->base || files != watch->files) {
		size_t loaded = used > watch->last ? used - watch->last : 0;
		watch->base += loaded;
		watch->record += loaded;
	} else if (used >= watch->record + marked / (4 * SONDE_LEAK_RECORDS_MIN)) {
		watch->record = used;
		watch->records++;
	} else if (used < watch->base + (watch->record - watch->base) / 2) {
		watch->records = 0;
	}
	watch->files = files;
	watch->last = used;

	bool due =
		watch->next ? used >= watch->next : watch->records >= SONDE_LEAK_RECORDS_MIN && used >= watch->base + marked;
	watch->next = due ? 2 * used : watch->next;
	return due;
}

#endif
