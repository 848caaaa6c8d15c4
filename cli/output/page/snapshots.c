#include "output/page/snapshots.h"

#define GROWING_ENTRIES_MAX 2000000
#define SNAPSHOTS_MAX 1024
/* With this many doublings, the period is the whole recording. */
#define DOUBLINGS_MAX 9

static int by_thread_and_time(const void *left, const void *right)
{
	const html_snapshot *a = left;
	const html_snapshot *b = right;
	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->time, b->time);
}

static int64_t period_of(const html_snapshots *snapshots, const html_axis *axis, const html_snapshot *snapshot)
{
	return html_axis_bucket(axis, snapshot->time) >> snapshots->doublings;
}

static void prune(html_snapshots *snapshots, const html_axis *axis)
{
	ARRAY_SORT(snapshots->all, by_thread_and_time);
	size_t kept = 0;
	for (size_t i = 0; i < snapshots->all.count; i++) {
		html_snapshot next = snapshots->all.items[i];
		html_snapshot *last = kept > 0 ? &snapshots->all.items[kept - 1] : NULL;
		if (!last || last->thread != next.thread ||
			period_of(snapshots, axis, last) != period_of(snapshots, axis, &next)) {
			snapshots->all.items[kept++] = next;
			continue;
		}
		if (next.rank >= last->rank) {
			html_snapshot winner = next;
			next = *last;
			*last = winner;
		}
		snapshots->entries -= next.entries.count;
		free(next.entries.items); /* NOLINT(clang-analyzer-unix.Malloc): each snapshot has entries of its own. */
	}
	snapshots->all.count = kept;
	snapshots->entries_after_pruning = snapshots->entries;
}

static void prune_to(html_snapshots *snapshots, const html_axis *axis, size_t count, size_t entries)
{
	prune(snapshots, axis);
	while ((snapshots->all.count > count || snapshots->entries > entries) && snapshots->doublings < DOUBLINGS_MAX) {
		snapshots->doublings++;
		prune(snapshots, axis);
	}
}

void html_snapshots_add(html_snapshots *snapshots, const html_axis *axis, const profile_heap *heap, uint32_t thread)
{
	html_snapshot snapshot = {thread, heap->labels, heap->time, .rank = heap->used};
	if (heap->kind == SONDE_HEAP_LIVE) {
		snapshot.rank = heap->time;
	}
	for (size_t i = 0; i < heap->count; i++) {
		ARRAY_PUSH(snapshot.entries, heap->entries[i]);
	}
	ARRAY_PUSH(snapshots->all, snapshot);
	snapshots->entries += heap->count;
	if (snapshots->entries > 2 * snapshots->entries_after_pruning + GROWING_ENTRIES_MAX) {
		prune_to(snapshots, axis, SIZE_MAX, GROWING_ENTRIES_MAX);
	}
}

void html_snapshots_settle(html_snapshots *snapshots, const html_axis *axis, html_contexts *contexts)
{
	prune_to(snapshots, axis, SNAPSHOTS_MAX, GROWING_ENTRIES_MAX);
	for (size_t slot = 0; slot < snapshots->all.count; slot++) {
		const html_snapshot *snapshot = &snapshots->all.items[slot];
		html_contexts_weigh(contexts, snapshot->labels, 1.0 / (double) snapshots->all.count);
		for (size_t i = 0; i < snapshot->entries.count; i++) {
			const profile_heap_entry *entry = &snapshot->entries.items[i];
			html_series_add(
				&snapshots->series, NULL, (html_cell){entry->stack, snapshot->labels, (int64_t) slot, entry->bytes});
		}
	}
}

void html_snapshots_write(
	const html_snapshots *snapshots, const char *name, const html_axis *axis, html_contexts *contexts, html_page *page)
{
	const html_snapshot *all = snapshots->all.items;
	size_t count = snapshots->all.count;
	HTML_PAGE_COLUMN(page, name, "snapshot.thread", i, count, all[i].thread);
	HTML_PAGE_COLUMN(page, name, "snapshot.bucket", i, count, html_axis_bucket(axis, all[i].time));
	HTML_PAGE_COLUMN(page, name, "snapshot.context", i, count, html_contexts_id(contexts, all[i].labels));
	/* A thread's snapshots are in the order of time, and the later one wins a tie: a time need not be written. */
	HTML_PAGE_COLUMN(page, name, "snapshot.rank", i, count, all[i].rank == all[i].time ? 0 : all[i].rank);

	if (snapshots->doublings == DOUBLINGS_MAX) {
		html_page_note(page, "The stacks of %s are kept for one snapshot of each process.", name);
	} else if (snapshots->doublings > 0) {
		html_page_note(page, "The stacks of %s are kept for one snapshot of each process in every %s.", name,
			units_duration(axis->width << snapshots->doublings).text);
	}
}

void html_snapshots_free(html_snapshots *snapshots)
{
	for (size_t i = 0; i < snapshots->all.count; i++) {
		ARRAY_FREE(snapshots->all.items[i].entries);
	}
	ARRAY_FREE(snapshots->all);
	html_series_free(&snapshots->series);
}
