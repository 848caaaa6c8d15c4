#include "store/heaps.h"

static void free_snapshot(void *of)
{
	free(((snapshot *) of)->heap.items);
}

static void free_snapshots(snapshots *all)
{
	ARRAY_EACH (each, *all) {
		free_snapshot(each);
	}
	ARRAY_FREE(*all);
}

/* Takes the snapshot's entries. */
static void add_death(heaps *to, snapshot death)
{
	ARRAY_PUSH(to->deaths, death);
	snapshot_file_death(to->deaths.items, &to->deaths.count, sizeof(death), free_snapshot);
}

void heaps_add(heaps *to, const profile_heap *heap)
{
	snapshot added = snapshot_of(heap, (uint64_t) to->snapshot_count++);
	ARRAY_PUSH(to->current, snapshot_copy(&added));
	if (heap->kind == SONDE_HEAP_LIMIT) {
		add_death(to, snapshot_copy(&added));
	}
}

void heaps_stop_thread(heaps *to, uint64_t thread, int64_t time)
{
	*map_at(&to->stops, thread) = (uint64_t) time;
}

static void keep(heap_curve *in, const snapshot *chosen)
{
	if (chosen) {
		ARRAY_PUSH(in->snapshots, snapshot_copy(chosen));
	}
}

static heap_curve curve_of(const heaps *in, const snapshot *from, const snapshot *end)
{
	heap_curve curve = {.segment = from->heap.segment, .thread = from->heap.thread};
	curve.stopped = (int64_t) map_get(&in->stops, curve.thread);
	const snapshot *live = NULL, *peak = NULL, *retained = NULL;
	for (const snapshot *at = from; at < end; at++) {
		uint16_t step = axis_step(&in->axis, at->heap.time);
		curve.points.count -= curve.points.count && curve.points.items[curve.points.count - 1].step == step;
		ARRAY_PUSH(curve.points, (heap_point){at->heap.used, at->heap.limit, at->heap.labels, step});
		curve.largest = MAX(curve.largest, at->heap.used);
		if (at->heap.kind == SONDE_HEAP_LIVE) {
			live = at;
		} else if (at->heap.kind == SONDE_HEAP_RETAINED) {
			retained = at;
		} else if (!peak || at->heap.used >= peak->heap.used) {
			peak = at;
		}
		if (at + 1 == end || axis_step(&in->axis, at[1].heap.time) / in->period != step / in->period) {
			keep(&curve, live);
			keep(&curve, peak);
			keep(&curve, retained);
			live = peak = retained = NULL;
		}
	}
	return curve;
}

void heaps_end_process(heaps *to, const profile *p)
{
	ARRAY_SORT(to->current, snapshot_order);
	const snapshot *all = to->current.items;
	for (size_t from = 0, end = 1; end <= to->current.count; end++) {
		if (end == to->current.count || all[end].heap.thread != all[from].heap.thread) {
			bool rose = rises_add_thread(&to->rises, p, all + from, end - from);
			if (to->axis.width) {
				ARRAY_PUSH(to->curves, curve_of(to, all + from, all + end));
				to->curves.items[to->curves.count - 1].rose = rose;
			}
			to->thread_count++;
			from = end;
		}
	}
	free_snapshots(&to->current);
	map_free(&to->stops);
}

static void translate(snapshots *all, const profile_ids *ids)
{
	ARRAY_EACH (each, *all) {
		snapshot_translate(each, ids);
	}
}

void heaps_merge(heaps *into, heaps *from, const profile_ids *ids)
{
	into->snapshot_count += from->snapshot_count;
	into->thread_count += from->thread_count;
	ARRAY_EACH (curve, from->curves) {
		translate(&curve->snapshots, ids);
		ARRAY_EACH (point, curve->points) {
			point->labels = ids->labels[point->labels];
		}
	}
	ARRAY_MOVE(into->curves, from->curves);
	translate(&from->deaths, ids);
	ARRAY_EACH (death, from->deaths) {
		add_death(into, *death);
	}
	ARRAY_FREE(from->deaths);
	rises_merge(&into->rises, &from->rises, ids);
}

void heaps_free(heaps *of)
{
	ARRAY_EACH (curve, of->curves) {
		ARRAY_FREE(curve->points);
		free_snapshots(&curve->snapshots);
	}
	ARRAY_FREE(of->curves);
	free_snapshots(&of->deaths);
	rises_free(&of->rises);
}
