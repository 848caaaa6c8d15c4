/* The steps that all kinds of data share on their way to the visitor. They are inline, because each sample takes them.
 */
#ifndef SONDE_READ_ADMIT_H
#define SONDE_READ_ADMIT_H

#include <string.h>

#include "read/reading.h"

static inline bool admit_is_left_to_history(const reading *r, int64_t start)
{
	return start < r->left.last && start >= r->left.first;
}

/* Whether the filters of time and of requests pass it. */
static inline bool admit_by_filters(reading *r, int64_t start, int64_t end, const profile_request *request)
{
	return selection_time(&r->selection, start, end) && selection_request(&r->selection, request);
}

/* The same, for what history may give instead. */
static inline bool admit_time(reading *r, int64_t start, int64_t end, const profile_request *request)
{
	r->latest_time = end > r->latest_time ? end : r->latest_time;
	return !admit_is_left_to_history(r, start) && admit_by_filters(r, start, end, request);
}

static inline void admit_counter(reading *r, string_id name, int64_t increase, int64_t time)
{
	self_cost part = self_cost_of_counter(profile_string(r->profile, name));
	sum_add(part < SELF_COSTS ? &r->segment->self_costs[part] : &ranking_at(&r->profile->summary.counters, name)->self,
		increase);
	if (r->visitor->counter) {
		r->visitor->counter(r->visitor->context, r->segment, name, increase, time);
	}
}

/* Widens the summary's time span, within the filter's. */
static inline void admit_span(reading *r, int64_t start, int64_t end)
{
	const filter *only = &r->selection.filter;
	start = only->since && start < only->since ? only->since : start;
	time_span_include(&r->profile->summary.span, start, only->until && end > only->until ? only->until : end);
	r->has_data = true;
}

static inline bool admit_extends_wait(const reading *r, const profile_sample *sample)
{
	if (sample->kind != SONDE_SAMPLE_SLEEP || sample_observations(sample, 0) || (sample->sum && sample->sum->weight)) {
		return false;
	}
	const char *leaf = profile_function_name(r->profile, profile_stack_leaf(r->profile, sample->stack)->function);
	return strcmp(leaf, SONDE_MARKER_UNSAMPLED) != 0;
}

/* Counts a sample that has passed the filters, and hands it out. Returns false if a total would overflow. */
static inline bool admit_sample(reading *r, profile_sample *sample)
{
	int64_t *sums = r->profile->summary.sums[sample->kind];
	if (sums[0] > KIND_SUM_MAX - sample->values[0] || sums[1] > KIND_SUM_MAX - sample->values[1]) {
		return false;
	}
	for (size_t i = 0; i < 2; i++) {
		sums[i] += sample->values[i];
		sum_add(&r->profile->summary.observations[sample->kind][i], sample_observations(sample, i));
	}
	sample->extends = admit_extends_wait(r, sample);
	if (kind_is_in(sample->kind, TIME_KINDS)) {
		time_weights own = sample_weights(sample);
		weights_add(&r->profile->summary.weights[sample->kind], &own);
	}
	profile_segment *segment = (profile_segment *) sample->segment; /* the reader's own */
	segment->used = r->has_data = true;
	if (sample->sum) {
		r->profile->summary.thinning[sample->kind] += (__int128) sample->values[0] * sample->sum->grain;
	} else {
		admit_span(r, sample_start(sample), sample->time);
		sample_cover(&segment->sampled, sample);
	}
	if (r->visitor->sample) {
		r->visitor->sample(r->visitor->context, sample);
	}
	return true;
}

#endif
