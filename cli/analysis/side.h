/* One of the two things that a diff compares. */
#ifndef SONDE_ANALYSIS_SIDE_H
#define SONDE_ANALYSIS_SIDE_H

#include "analysis/operation_costs.h"

enum {
	BEFORE,
	AFTER,
	SIDES,
};

typedef struct {
	aggregate *data;
	profile *p;
	profile_type type;
	measure measure; /* the type's, without waiting for a CPU: that says how busy the machine was */
	int64_t total, samples;
	int64_t effective_samples, cpu_samples; /* see profile_effective_samples */
	int64_t cpu_queue; /* what was left out */
	int64_t served, scripts; /* web requests and jobs; command-line runs: those that measured the type */
	bool sifted; /* a filter chose among the stacks, so the total is as sampled, and not the clocks' */
	/* Sampling gives a value v the variance v * grain. */
	double grain;
	double thinning; /* history's part of that */
	operation_costs operations;
} side;

/* `for_people` asks for the names that they know. */
aggregate_shape side_shape(profile_type type, bool for_people);
/* Takes over an aggregate of that shape. */
side side_of(aggregate *data, profile_type type, bool sifted);
void side_free(side *of);

#endif
