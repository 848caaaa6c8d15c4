/* Writes the events of a trace. Times are microseconds since 1970.
 *
 * Chrome's DevTools draws nothing but the slices of threads. So a trace also has its requests, events and operations
 * as slices of made-up threads, the tracks. */
#ifndef SONDE_EXPORT_TRACE_WRITER_H
#define SONDE_EXPORT_TRACE_WRITER_H

#include "output/json.h"
#include "util/map.h"

typedef enum {
	TRACK_REQUESTS,
	TRACK_ENGINE,
	TRACK_OPERATIONS,
} track_kind;

/* A request, an event of the engine, or a run of calls. */
typedef struct {
	track_kind kind;
	uint64_t thread;
	int64_t start, end;
	const char *name;
	json_t *arguments;
	uint64_t request; /* its id, if it is one */
} trace_activity;

typedef struct {
	list_stream events;
	uint64_t pid, tracks;
	ARRAY(trace_activity) activities; /* of one process, waiting for their tracks */
} trace_writer;

/* These take over the JSON that they are given. `more` has further fields, or is NULL. */
void trace_write_event(trace_writer *out, const char *phase, const char *category, const char *name, uint64_t thread,
	int64_t time, json_t *more);
/* `of` is process_name or thread_name. */
void trace_write_name(trace_writer *out, const char *of, uint64_t thread, json_t *name);
/* As an asynchronous event or an instant now, and on a track later. */
void trace_write_activity(trace_writer *out, trace_activity activity, bool instant);
/* A request that overlaps another gets a made-up thread for its stacks too, which `stack_threads` then has by its id.
 */
void trace_write_tracks(trace_writer *out, map *stack_threads);

#endif
