/* All that a report says of an aggregate, in the terminal, as JSON and in a page. */
#ifndef SONDE_ANALYSIS_ANALYSIS_H
#define SONDE_ANALYSIS_ANALYSIS_H

#include "analysis/costs.h"
#include "analysis/growth.h"
#include "analysis/operation_costs.h"
#include "analysis/overhead.h"
#include "analysis/retainers.h"
#include "store/aggregate.h"

/* How time was sampled, in the segments that share these settings. */
typedef struct {
	string_id trigger, reason, hz, hz_asked;
	string_id hz_least; /* 0 unless the rate could fall below `hz` */
	int64_t time[TIME_STATES], observations[TIME_STATES];
} sampling_mode;

typedef struct {
	string_id text, endpoint;
	frame_id site;
	int64_t count, last_time;
	int64_t asked; /* bytes, by the last one that died at the memory limit */
} fatal_error;

typedef struct {
	const profile_request *request;
	function_id hottest; /* by self wall time; 0 if it has no samples */
	int64_t hottest_time;
	int64_t duration_read; /* the part of its duration inside --since and --until */
} slow_request;

typedef struct {
	aggregate *data;
	profile *p;
	const requests *requests;
	profile_type type;
	call_tree calls; /* of the type, by line, and without operations */
	int64_t total; /* of the type */
	int64_t compile_time; /* by the samples */
	int64_t peak_memory; /* of any request */
	ranking meta; /* segments by MAP_KEY(key, value), ranked */
	ranking exceptions; /* by MAP_KEY(class, site), ranked */
	ARRAY(sampling_mode) modes;
	ARRAY(fatal_error) fatal_errors; /* most frequent first */
	ARRAY(slow_request) slowest;
	const profile_heap *death; /* the latest heap that reached memory_limit, or NULL */
	growth growth;
	retainers retainers;
	operation_costs operations;
	overhead overhead;
} analysis;

/* Takes over an aggregate that has KEEP_OVERVIEW. */
analysis analysis_new(aggregate *data, profile_type type);
void analysis_free(analysis *a);
/* Gives an aggregate without KEEP_NAMES the endpoints that people see. */
void analysis_fold(analysis *a);

/* How many requests share the type's value, or 0 where a figure per request means nothing. */
int64_t analysis_divisor(const analysis *a, profile_type type);
/* False for a counted type whose probe was off, and for `retained` without a retention: its 0 says nothing. */
bool analysis_measured(const analysis *a, profile_type type);
/* The type's observations, except those of a thread that waited for a CPU: they repeat where it was stopped. */
int64_t analysis_samples(const profile *p, profile_type type);
/* What those are worth: see profile_effective_samples. */
int64_t analysis_effective_samples(const profile *p, profile_type type);
/* The most common value of a meta key, or "". `values` may be NULL, or gets how many there are. */
const char *analysis_meta(const analysis *a, const char *key, size_t *values);
/* Whether any process had the probe on, as far as the recordings tell. */
bool analysis_had_probe(const analysis *a, const char *probe);
/* The type's value by the values of a label, ranked. Key 0 is for samples without it. */
ranking analysis_by_label(const analysis *a, const char *key);
/* A snapshot's bytes by the line that allocated them, ranked. */
ranking analysis_heap_sites(const profile *p, const profile_heap *heap);
/* Observations a second of the time in that state; 0 if there was none. */
double sampling_rate(const sampling_mode *of, unsigned state);

static inline int64_t analysis_time(const analysis *a, unsigned state)
{
	return a->p->summary.sums[state][0];
}

#endif
