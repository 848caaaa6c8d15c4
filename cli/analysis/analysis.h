/* All that a report says, gathered in one read. */
#ifndef SONDE_ANALYSIS_ANALYSIS_H
#define SONDE_ANALYSIS_ANALYSIS_H

#include "analysis/costs.h"
#include "analysis/events.h"
#include "analysis/growth.h"
#include "analysis/requests.h"
#include "analysis/sampling.h"

typedef struct {
	profile *p;
	profile_type type;
	costs costs; /* of `type` */
	sampling sampling;
	requests requests;
	events events;
	growth growth;
	ranking labels; /* the type's value by label set */
	ranking exceptions; /* by MAP_KEY(class, site), ranked */
	ranking meta; /* segments by MAP_KEY(key, value), ranked */
	int64_t compile_time; /* by the samples */
	int64_t script_value; /* of the type, in command-line runs */
	model values; /* of `type`, TYPE_WALL and TYPE_ALLOC */
	const profile_segment *segment; /* of the last sample */
} analysis;

/* Read into `p` with the visitor that this returns, and then call analysis_finish. */
profile_visitor analysis_start(analysis *a, profile *p, profile_type type, size_t slowest_max);
void analysis_finish(analysis *a);
void analysis_free(analysis *a);

/* How many requests share the type's value, or 0 where a figure per request means nothing. */
int64_t analysis_divisor(const analysis *a);
/* The type's observations, except those of a thread that waited for a CPU: they repeat where it was stopped. */
int64_t analysis_samples(const analysis *a);
/* The most common value of a meta key, or "". */
const char *analysis_meta(const analysis *a, const char *key);
/* The type's value by the values of a label, ranked. Key 0 is for samples without it. */
ranking analysis_by_label(const analysis *a, const char *key);

#endif
