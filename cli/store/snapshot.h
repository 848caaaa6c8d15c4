/* A heap snapshot that is kept beyond the reader's callback. */
#ifndef SONDE_STORE_SNAPSHOT_H
#define SONDE_STORE_SNAPSHOT_H

#include "store/visitor.h"

#define HEAPS_DEATHS_MAX 50

typedef struct {
	profile_heap heap; /* has no request */
	uint64_t web_request; /* its heap ends with it, so only its own snapshots compare; else 0 */
	uint64_t number; /* in the order of reading */
} snapshot;

typedef ARRAY(snapshot) snapshots;

/* Its entries are still the reader's. */
snapshot snapshot_of(const profile_heap *heap, uint64_t number);
/* The caller frees its entries. */
snapshot snapshot_copy(const snapshot *original);
void snapshot_translate(snapshot *of, const profile_ids *ids);
/* For sorting: by thread, and then by time. */
int snapshot_order(const void *left, const void *right);
/* For a list of deaths whose items each begin with a snapshot, after one was appended. Keeps it in the order of time,
 * and drops the oldest beyond HEAPS_DEATHS_MAX. Of two at one time, the one that was read later counts as the later. */
void snapshot_file_death(void *items, size_t *count, size_t size, void (*drop)(void *item));

#endif
