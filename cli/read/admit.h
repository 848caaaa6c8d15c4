/* The steps that all kinds of data share on their way to the visitor. They are inline, because each sample takes them.
 */
#ifndef SONDE_READ_ADMIT_H
#define SONDE_READ_ADMIT_H

#include "read/reading.h"

/* Whether the filters of time and of a request's duration pass it. */
static inline bool admit_time(reading *r, int64_t start, int64_t end, const profile_request *request)
{
	r->latest_time = end > r->latest_time ? end : r->latest_time;
	return selection_time(&r->selection, start, end) && selection_request(&r->selection, request);
}

/* Widens the summary's time span, within the filter's. */
static inline void admit_span(reading *r, int64_t start, int64_t end)
{
	profile_summary *summary = &r->profile->summary;
	const filter *only = &r->selection.filter;
	start = only->since && start < only->since ? only->since : start;
	end = only->until && end > only->until ? only->until : end;
	bool first = !summary->first_time && !summary->last_time;
	summary->first_time = first || start < summary->first_time ? start : summary->first_time;
	summary->last_time = first || end > summary->last_time ? end : summary->last_time;
	r->has_data = true;
}

/* Counts a sample that has passed the filters, and hands it out. Returns false if a total would overflow. */
static inline bool admit_sample(reading *r, const profile_sample *sample)
{
	profile_summary *summary = &r->profile->summary;
	profile_type_pair types = sample_types(sample->kind);
	int64_t first = sample->values[types.first], second = sample->values[types.second];
	if (summary->totals[types.first] > INT64_MAX - first || summary->totals[types.second] > INT64_MAX - second) {
		return false;
	}
	summary->totals[types.first] += first;
	summary->samples[types.first] += first && !sample->filler;
	if (types.second != types.first) {
		summary->totals[types.second] += second;
		summary->samples[types.second] += second && !sample->filler;
	}
	admit_span(r, sample->time - (sample->filler ? 0 : sample->values[TYPE_WALL]), sample->time);
	if (r->visitor->sample) {
		r->visitor->sample(r->visitor->context, sample);
	}
	return true;
}

#endif
