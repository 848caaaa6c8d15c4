/* Chrome's DevTools draws nothing but the slices of threads. So a trace also has its requests and events as slices of
 * made-up threads, the tracks. */
#ifndef SONDE_EXPORT_TRACE_TRACKS_H
#define SONDE_EXPORT_TRACE_TRACKS_H

#include "output/export/trace_event.h"
#include "util/memory.h"

typedef enum {
	TRACK_REQUESTS,
	TRACK_ENGINE,
} track_kind;

/* A request or event that waits for its track. */
typedef struct {
	track_kind kind;
	uint64_t thread;
	int64_t start, end;
	const char *name;
	char *arguments; /* the inside of a JSON object; freed when it is written */
} track_activity;

typedef struct {
	ARRAY(track_activity) activities; /* of one process */
	uint64_t opened;
} trace_tracks;

/* Writes the activities, and leaves none. */
void trace_tracks_write(trace_tracks *from, trace_output *out);

#endif
