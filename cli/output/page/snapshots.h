/* Heap snapshots of one kind, with their stacks. For any selection, the page shows each thread's snapshot of the
 * highest rank. Where there are too many, only that one is kept in each period of time. */
#ifndef SONDE_PAGE_SNAPSHOTS_H
#define SONDE_PAGE_SNAPSHOTS_H

#include "output/page/series.h"
#include "store/visitor.h"

typedef struct {
	uint32_t thread; /* dense over all processes */
	labels_id labels;
	int64_t time, rank;
	ARRAY(profile_heap_entry) entries;
} html_snapshot;

/* A zeroed set is empty. */
typedef struct {
	ARRAY(html_snapshot) all;
	size_t entries, entries_after_pruning;
	int doublings; /* of the period, from one bucket */
	html_series series; /* the entries, once settled */
} html_snapshots;

void html_snapshots_add(html_snapshots *snapshots, const html_axis *axis, const profile_heap *heap, uint32_t thread);
/* Ends the growth: fills the series, and makes the snapshots count for their label sets. */
void html_snapshots_settle(html_snapshots *snapshots, const html_axis *axis, html_contexts *contexts);
void html_snapshots_write(
	const html_snapshots *snapshots, const char *name, const html_axis *axis, html_contexts *contexts, html_page *page);
void html_snapshots_free(html_snapshots *snapshots);

#endif
