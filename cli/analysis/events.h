/* Engine events by kind, and fatal errors by where they happened. */
#ifndef SONDE_ANALYSIS_EVENTS_H
#define SONDE_ANALYSIS_EVENTS_H

#include "store/visitor.h"
#include "store/ranking.h"

#define EVENT_KINDS (SONDE_EVENT_THREAD_STOP + 1)

typedef struct {
	int64_t count, duration, value;
} event_sums;

typedef struct {
	string_id text, endpoint;
	frame_id site;
	int64_t count, last_time;
	int64_t asked; /* bytes, by the last one that died at the memory limit */
} fatal_error;

typedef struct {
	event_sums kinds[EVENT_KINDS];
	ARRAY(fatal_error) fatals; /* most frequent first */
	/* The latest heap that reached memory_limit; `time` is 0 if none did. */
	struct {
		int64_t time, used, limit;
		ranking sites; /* bytes by frame, ranked */
	} death;
	intern_table fatal_index;
} events;

void events_add(events *to, const profile *p, const profile_event *event);
void events_add_heap(events *to, const profile *p, const profile_heap *heap);
void events_finish(events *to);
void events_free(events *of);

#endif
