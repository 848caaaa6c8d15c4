#include "output/export/trace_writer.h"

#include <inttypes.h>

#define FIRST_TRACK (1 << 30) /* above every real or made-up pid */

typedef struct {
	uint64_t id, stacks_id;
	int64_t free_from;
} track;

static const struct {
	const char *category, *title;
} track_names[] = {
	[TRACK_REQUESTS] = {"request", "requests"},
	[TRACK_ENGINE] = {"engine", "engine"},
	[TRACK_OPERATIONS] = {"operation", "operations"},
};

void trace_write_event(trace_writer *out, const char *phase, const char *category, const char *name, uint64_t thread,
	int64_t time, json_t *more)
{
	json_t *event = json_pack("{ss ss sI sI sI ss}", "ph", phase, "cat", category, "pid", INT(out->pid), "tid",
		INT(thread), "ts", INT(time), "name", name);
	list_stream_add(&out->events, joined_json(event, more));
}

void trace_write_name(trace_writer *out, const char *of, uint64_t thread, json_t *name)
{
	trace_write_event(out, "M", "__metadata", of, thread, 0, json_pack("{s{so}}", "args", "name", name));
}

void trace_write_activity(trace_writer *out, trace_activity activity, bool instant)
{
	const char *category = track_names[activity.kind].category;
	json_t *id = json_sprintf("0x%zx", out->events.count);
	trace_write_event(out, instant ? "i" : "b", category, activity.name, activity.thread, activity.start,
		instant ? json_pack("{ss sO}", "s", "t", "args", activity.arguments)
				: json_pack("{sO sO}", "id", id, "args", activity.arguments));
	if (!instant) {
		trace_write_event(
			out, "e", category, activity.name, activity.thread, activity.end, json_pack("{sO}", "id", id));
	}
	json_decref(id);
	ARRAY_PUSH(out->activities, activity);
}

static int compare_activities(const void *left, const void *right)
{
	const trace_activity *a = left, *b = right;
	int order = COMPARE(a->thread, b->thread);
	order = order ? order : COMPARE(a->kind, b->kind);
	order = order ? order : COMPARE(a->start, b->start);
	return order ? order : COMPARE(a->end, b->end);
}

static uint64_t add_thread(trace_writer *out, const char *title, uint64_t real)
{
	uint64_t id = FIRST_TRACK + out->tracks++;
	trace_write_name(out, "thread_name", id, json_sprintf("%s of thread %" PRIu64, title, real));
	return id;
}

/* Viewers drop a slice that only partly overlaps another, so one that overlaps at all goes on a further track.
 * These are pairs of B and E, which leaves X to the stacks, for those who add them up. */
void trace_write_tracks(trace_writer *out, map *stack_threads)
{
	ARRAY(track) tracks = {0};
	ARRAY_SORT(out->activities, compare_activities);
	for (size_t i = 0; i < out->activities.count; i++) {
		const trace_activity *item = &out->activities.items[i];
		if (i && (item->thread != item[-1].thread || item->kind != item[-1].kind)) {
			tracks.count = 0;
		}
		size_t place = 0;
		while (place < tracks.count && tracks.items[place].free_from > item->start) {
			place++;
		}
		if (place == tracks.count) {
			track added = {.id = add_thread(out, track_names[item->kind].title, item->thread)};
			added.stacks_id = item->request && place ? add_thread(out, "stacks", item->thread) : 0;
			ARRAY_PUSH(tracks, added);
		}
		if (tracks.items[place].stacks_id) {
			*map_at(stack_threads, item->request) = tracks.items[place].stacks_id;
		}
		/* Perfetto puts an end before a beginning of the same time, and would leave an empty slice open. */
		int64_t end = item->end > item->start ? item->end : item->start + 1;
		tracks.items[place].free_from = end;
		json_t *more = json_pack("{so}", "args", item->arguments);
		trace_write_event(out, "B", "track", item->name, tracks.items[place].id, item->start, more);
		trace_write_event(out, "E", "track", item->name, tracks.items[place].id, end, NULL);
	}
	ARRAY_FREE(out->activities);
	ARRAY_FREE(tracks);
}
