/* One of the two things that a diff compares. */
#ifndef SONDE_ANALYSIS_SIDE_H
#define SONDE_ANALYSIS_SIDE_H

#include "store/aggregate.h"

enum {
	BEFORE,
	AFTER,
	SIDES,
};

/* In standard deviations. Hundreds of functions are tested at once, so two would be passed by chance. */
#define DIFF_THRESHOLD 3.5

typedef struct {
	aggregate *data;
	profile *p;
	profile_type type;
	measure measure; /* the type's, without waiting for a CPU: that says how busy the machine was */
	int64_t total, samples, cpu_samples;
	int64_t cpu_queue; /* what was left out */
	int64_t served, scripts; /* web requests and jobs; command-line runs */
	/* Sampling gives a value v the variance v * grain. */
	double grain;
	/* The variance of one request's time, among the requests of its endpoint. */
	double request_variance;
} side;

aggregate_shape side_shape(profile_type type);
/* Borrows an aggregate of that shape. */
side side_of(aggregate *data, profile_type type);

#endif
