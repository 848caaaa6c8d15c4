#include "output/export/trace_tracks.h"

#include <inttypes.h>

#define FIRST_TRACK (1 << 30) /* above every real or made-up pid */

typedef struct {
	uint64_t id;
	int64_t free_from;
} track;

static int compare_activities(const void *left, const void *right)
{
	const track_activity *a = left, *b = right;
	int order = COMPARE(a->thread, b->thread);
	order = order ? order : COMPARE(a->kind, b->kind);
	order = order ? order : COMPARE(a->start, b->start);
	return order ? order : COMPARE(a->end, b->end);
}

static track open_track(trace_tracks *from, trace_output *out, const track_activity *first)
{
	track opened = {.id = FIRST_TRACK + from->opened++};
	char *name =
		memory_printf("%s of thread %" PRIu64, first->kind == TRACK_REQUESTS ? "requests" : "engine", first->thread);
	trace_event_name(out, "thread_name", opened.id, name);
	free(name);
	return opened;
}

/* Viewers drop a slice that only partly overlaps another, so one that overlaps at all goes on a further track.
 * These are pairs of B and E, which leaves X to the stacks, for those who add them up. */
void trace_tracks_write(trace_tracks *from, trace_output *out)
{
	ARRAY(track) tracks = {0};
	ARRAY_SORT(from->activities, compare_activities);
	for (size_t i = 0; i < from->activities.count; i++) {
		const track_activity *item = &from->activities.items[i];
		if (i && (item->thread != item[-1].thread || item->kind != item[-1].kind)) {
			tracks.count = 0;
		}
		size_t place = 0;
		while (place < tracks.count && tracks.items[place].free_from > item->start) {
			place++;
		}
		if (place == tracks.count) {
			ARRAY_PUSH(tracks, open_track(from, out, item));
		}
		/* Perfetto puts an end before a beginning of the same time, and would leave an empty slice open. */
		int64_t end = item->end > item->start ? item->end : item->start + 1;
		tracks.items[place].free_from = end;
		trace_event_begin(out, 'B', "track", item->name, tracks.items[place].id, item->start);
		buffer_printf(&out->text, ",\"args\":{%s}", item->arguments);
		trace_event_end(out);
		trace_event_begin(out, 'E', "track", item->name, tracks.items[place].id, end);
		trace_event_end(out);
		free(item->arguments);
	}
	ARRAY_FREE(from->activities);
	ARRAY_FREE(tracks);
}
