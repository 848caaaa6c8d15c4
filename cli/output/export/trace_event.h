/* Writes the JSON of a trace, one event at a time. Times are microseconds since 1970. */
#ifndef SONDE_EXPORT_TRACE_EVENT_H
#define SONDE_EXPORT_TRACE_EVENT_H

#include <stdint.h>
#include <stdio.h>

#include "util/buffer.h"

typedef struct {
	FILE *to;
	buffer text; /* of the open event */
	uint64_t written;
	uint64_t pid;
} trace_output;

/* Leaves the event's object open, for more fields. Without a name, that comes next. */
void trace_event_begin(
	trace_output *out, char phase, const char *category, const char *name, uint64_t thread, int64_t time);
void trace_event_end(trace_output *out);
/* `of` is process_name or thread_name. */
void trace_event_name(trace_output *out, const char *of, uint64_t thread, const char *name);
void trace_event_finish(trace_output *out);

#endif
