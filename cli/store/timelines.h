/* The raw time samples and events of a few requests. A request's last state is known from its first sample on, so only
 * the likely ones need keep theirs. */
#ifndef SONDE_STORE_TIMELINES_H
#define SONDE_STORE_TIMELINES_H

#include "store/axis.h"
#include "store/visitor.h"

#define TIMELINES_ENDPOINTS_MAX 200

typedef struct {
	int64_t time, duration;
	stack_id stack;
	operation_id operation;
	uint16_t kind;
	bool certain; /* see sample_is_certain */
} timeline_sample;

/* Calls of one operation from one stack, close on each other. The recording may have cut it into several. */
typedef struct {
	int64_t start, end;
	int64_t count, duration, errors;
	stack_id stack;
	operation_id operation;
} timeline_run;

typedef struct {
	profile_request request;
	ARRAY(timeline_sample) samples; /* in the order of recording */
	ARRAY(profile_event) events; /* only with an axis */
	ARRAY(timeline_run) runs; /* with an axis, or where all are kept */
	bool passed; /* the request itself passed the filters */
} timeline;

/* Which to keep. A zeroed choice is none. */
typedef struct {
	size_t slowest; /* so many web requests and jobs */
	bool unfinished; /* instead: all that are still running */
	bool all; /* instead: all that pass the filters */
	/* With an axis, command-line runs count too, and the slowest of each step and endpoint stay. */
	time_axis axis;
} timeline_choice;

/* Zero it, and set `choice`. */
typedef struct {
	timeline_choice choice;
	ARRAY(timeline) all; /* the slowest first, once finished */

	/* Private. */
	map places; /* by request of the current process: the index + 1 */
	size_t count_after_pruning;
	int64_t bar; /* the durations that a new request must reach */
	map endpoint_bars, step_bars;
} timelines;

void timelines_add_request(timelines *to, const profile_request *request);
void timelines_add_sample(timelines *to, const profile_sample *sample);
void timelines_add_run(timelines *to, const profile_sample *sample);
void timelines_add_event(timelines *to, const profile_event *event);
/* For requests that only get a timeline, and count nowhere else. */
profile_visitor timelines_visitor(timelines *into);
void timelines_end_process(timelines *to);
/* Frees `from`. */
void timelines_merge(timelines *into, timelines *from, const profile_ids *ids);
void timelines_finish(timelines *to);
void timelines_free(timelines *of);

#endif
