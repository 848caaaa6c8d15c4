/* One of the two things that a diff compares. */
#ifndef SONDE_ANALYSIS_SIDE_H
#define SONDE_ANALYSIS_SIDE_H

#include "analysis/operation_costs.h"

enum {
	BEFORE,
	AFTER,
	SIDES,
};

/* In standard deviations. Hundreds of functions are tested at once, so two would be passed by chance. */
#define DIFF_THRESHOLD 3.5
/* With fewer requests, their spread is not known. */
#define DIFF_REQUESTS_MIN 10

typedef struct {
	aggregate *data;
	profile *p;
	profile_type type;
	measure measure; /* the type's, without waiting for a CPU: that says how busy the machine was */
	int64_t total, samples, cpu_samples;
	int64_t cpu_queue; /* what was left out */
	int64_t served, scripts; /* web requests and jobs; command-line runs: those that measured the type */
	/* Sampling gives a value v the variance v * grain. */
	double grain;
	/* The variance of one request's value among the requests of its endpoint, and what unlike endpoints add to it. */
	double request_variance, mix_variance;
	operation_costs operations;
} side;

aggregate_shape side_shape(profile_type type);
/* Takes over an aggregate of that shape. */
side side_of(aggregate *data, profile_type type);
void side_free(side *of);
/* Gives what each side's sums are divided by, from its requests and runs. Returns whether that makes them per request.
 */
bool side_divisors(const int64_t served[SIDES], const int64_t scripts[SIDES], double divisors[SIDES]);

#endif
