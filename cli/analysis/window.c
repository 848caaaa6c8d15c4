#include "analysis/window.h"

#include <string.h>

#include "read/reader.h"

#define STUCK_AFTER NS_PER_SECOND
/* A live process notes its running requests twice a second; one that has not for this long was killed or stopped. */
#define SILENCE_MAX (3 * NS_PER_SECOND)

typedef struct window_scan {
	int64_t time;
	map lengths; /* by segment */
} window_scan;

typedef struct {
	int64_t time;
	stack_id stack;
	profile_sample_kind state;
} sighting;

typedef struct {
	window *w;
	profile_visitor inner;
	int64_t alive_since; /* 0, or when a process must have been at work for its heap to count */
	int64_t last_seen; /* of the process being read */
	map places; /* in `sightings`, by process and request */
	ARRAY(sighting) sightings;
} watcher;

static uint64_t segment_key(const catalog_segment *segment)
{
	uint64_t halves[2];
	memcpy(halves, segment->id, sizeof(halves));
	return halves[0] ^ halves[1] * 31;
}

static uint64_t request_key(const profile_request *request)
{
	return MAP_KEY(request->segment->process, request->id);
}

static void on_sample(void *context, const profile_sample *sample)
{
	watcher *self = context;
	/* A pack is as recent as its latest member, so it brings in processes that ended before the window. */
	bool is_level = sample->kind == SAMPLE_HEAP || sample->kind == SAMPLE_HEAP_PEAK;
	if (is_level && sample->time < self->alive_since && self->last_seen < self->alive_since) {
		return;
	}
	self->inner.sample(self->inner.context, sample);
	if (!sample->request || sample->request->finished || !sample->values[TYPE_WALL] || sample->filler) {
		return;
	}
	uint64_t *place = map_at(&self->places, request_key(sample->request));
	*place = *place ? *place : self->sightings.count + 1;
	sighting *last = ARRAY_AT(self->sightings, *place - 1);
	if (sample->time >= last->time) {
		*last = (sighting){sample->time, sample->stack, sample->kind};
	}
}

static void on_request(void *context, const profile_request *request)
{
	watcher *self = context;
	self->inner.request(self->inner.context, request);
	if (request->start + request->duration > self->last_seen) {
		self->last_seen = request->start + request->duration;
	}
	if (!request->finished && !request->segment->exited && request->duration >= STUCK_AFTER &&
		request->start + request->duration >= self->w->time - SILENCE_MAX) {
		ARRAY_PUSH(self->w->running, (running_request){.request = *request});
	}
}

static void on_process_end(void *context, const profile_segment *last)
{
	watcher *self = context;
	self->inner.process_end(self->inner.context, last);
	self->last_seen = 0;
}

static int most_urgent_first(const void *left, const void *right)
{
	const profile_request *a = left, *b = right;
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

static void forget_frame(window *w)
{
	profile *p = w->a.p;
	if (p) {
		analysis_free(&w->a);
		profile_free(p);
	}
	w->a.p = NULL;
	w->running.count = 0;
}

bool window_read(window *w, profile_type type)
{
	filter only = w->what->filter;
	bool sliding = !only.since && !only.until, level = type == TYPE_HEAP || type == TYPE_HEAP_PEAK;
	w->files.modified_since = sliding ? units_now() - w->length : only.since;
	if (!catalog_scan(&w->files, w->what->inputs, w->what->input_count)) {
		return false;
	}
	w->time = units_now();
	/* A heap's last snapshot may be older than the window. */
	skip_the_past(w, level || !sliding);
	only.since = sliding && !level ? w->time - w->length : only.since;

	forget_frame(w);
	watcher self = {.w = w, .inner = analysis_start(&w->a, profile_new(), type, 0)};
	self.alive_since = sliding ? w->files.modified_since : 0;
	profile_visitor visitor = {
		.context = &self, .sample = on_sample, .request = on_request, .process_end = on_process_end};
	reader_read(w->a.p, &w->files, &only, &visitor, 0);
	analysis_finish(&w->a);

	const profile_summary *summary = &w->a.p->summary;
	w->covered = summary->last_time - (summary->first_time > only.since ? summary->first_time : only.since);
	for (size_t i = 0; i < w->running.count; i++) {
		running_request *each = &w->running.items[i];
		uint64_t place = map_get(&self.places, request_key(&each->request));
		if (place) {
			each->stack = self.sightings.items[place - 1].stack;
			each->state = self.sightings.items[place - 1].state;
		}
	}
	ARRAY_SORT(w->running, most_urgent_first);
	map_free(&self.places);
	ARRAY_FREE(self.sightings);
	return true;
}

void window_free(window *w)
{
	forget_frame(w);
	for (size_t i = 0; i < w->scans.count; i++) {
		map_free(&w->scans.items[i].lengths);
	}
	ARRAY_FREE(w->scans);
	ARRAY_FREE(w->running);
	catalog_free(&w->files);
}
