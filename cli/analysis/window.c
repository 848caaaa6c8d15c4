#include "analysis/window.h"

#include <string.h>

#include "read/reader.h"
#include "read/unfinished.h"
#include "util/text.h"

#define STUCK_AFTER NS_PER_SECOND

typedef struct window_scan {
	int64_t time;
	map lengths; /* by segment */
} window_scan;

static uint64_t segment_key(const catalog_segment *segment)
{
	uint64_t halves[2];
	memcpy(halves, segment->id, sizeof(halves));
	return halves[0] ^ halves[1] * 31;
}

static int most_urgent_first(const void *left, const void *right)
{
	const profile_request *a = ((const running_request *) left)->request,
						  *b = ((const running_request *) right)->request;
	int order = COMPARE(a->kind == SONDE_REQUEST_SCRIPT, b->kind == SONDE_REQUEST_SCRIPT);
	return order ? order : COMPARE(a->start, b->start);
}

/* What a segment held at a scan before the window began is older than the window, and need not be decoded again. */
static void skip_the_past(window *w, bool whole)
{
	window_scan now = {.time = w->time};
	size_t stale = 0;
	while (stale + 1 < w->scans.count && w->scans.items[stale + 1].time <= w->time - w->length) {
		map_free(&w->scans.items[stale++].lengths);
	}
	if (stale) {
		w->scans.count -= stale;
		memmove(w->scans.items, w->scans.items + stale, w->scans.count * sizeof(window_scan));
	}
	bool known = !whole && w->scans.count && w->scans.items[0].time <= w->time - w->length;
	for (size_t i = 0; i < w->files.segments.count; i++) {
		catalog_segment *segment = &w->files.segments.items[i];
		uint64_t earlier = known ? map_get(&w->scans.items[0].lengths, segment_key(segment)) : 0;
		segment->from = earlier <= segment->length ? earlier : 0;
		*map_at(&now.lengths, segment_key(segment)) = segment->length;
	}
	ARRAY_PUSH(w->scans, now);
}

static void find_running(window *w)
{
	w->running.count = 0;
	ARRAY_EACH (each, w->a.data->timelines.all) {
		running_request found = {.request = &each->request};
		int64_t seen = 0, duration = each->request.duration;
		ARRAY_EACH (sample, each->samples) {
			if (sample->certain && sample->time >= seen) {
				found = (running_request){&each->request, sample->stack, sample->kind, sample->operation};
				seen = sample->time;
			}
		}
		if (!each->request.segment->exited && duration >= STUCK_AFTER &&
			each->request.start + duration >= w->time - CATALOG_SILENCE_MAX) {
			ARRAY_PUSH(w->running, found);
		}
	}
	ARRAY_SORT(w->running, most_urgent_first);
}

/* A retention is rare, so a process's last may be many segments back. This leaves out whole processes instead. */
static void skip_the_departed(catalog *files, int64_t since)
{
	for (size_t first = 0, end; first < files->segments.count; first = end) {
		end = catalog_process_end(files, first);
		const catalog_segment *last = &files->segments.items[end - 1];
		bool departed = last->modified < since || text_ends_with(last->path, SONDE_PACK_SUFFIX);
		for (size_t i = first; departed && i < end; i++) {
			files->segments.items[i].to = 0;
		}
	}
}

bool window_read(window *w, profile_type type)
{
	filter only = w->what->filter;
	bool sliding = !only.since && !only.until, level = type_is_level(type);
	bool far_back = sliding && type == TYPE_RETAINED;
	int64_t since = sliding ? units_now() - w->length : only.since;
	w->files.modified_since = far_back ? 0 : since;
	w->files.with_history = !sliding;
	if (!catalog_scan(&w->files, w->what->inputs, w->what->input_count)) {
		return false;
	}
	w->time = units_now();
	/* A heap's last snapshot may be older than the window. */
	skip_the_past(w, level || !sliding);
	only.since = sliding && !level ? w->time - w->length : only.since;
	/* A pack is as recent as its latest member, so it brings in processes that ended before the window. */
	only.alive_since = sliding && !far_back ? since : 0;
	if (far_back) {
		skip_the_departed(&w->files, since);
	}
	if (w->only_running) {
		unfinished_narrow(&w->files, w->time - CATALOG_SILENCE_MAX, STUCK_AFTER);
	}

	analysis_free(&w->a);
	aggregate_shape shape = {KEEP_OVERVIEW | KEEP_NAMES, .timelines.unfinished = true};
	w->a = analysis_new(reader_aggregate(&shape, &w->files, &only, 0), type);
	const profile_summary *summary = &w->a.p->summary;
	w->covered = summary->span.last - MAX(summary->span.first, only.since);
	find_running(w);
	return true;
}

void window_free(window *w)
{
	analysis_free(&w->a);
	for (size_t i = 0; i < w->scans.count; i++) {
		map_free(&w->scans.items[i].lengths);
	}
	ARRAY_FREE(w->scans);
	ARRAY_FREE(w->running);
	catalog_free(&w->files);
}
