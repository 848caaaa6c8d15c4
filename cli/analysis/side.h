/* One of the two things that a diff compares. */
#ifndef SONDE_ANALYSIS_SIDE_H
#define SONDE_ANALYSIS_SIDE_H

#include "store/model.h"

enum {
	BEFORE,
	AFTER,
	SIDES,
};

/* In standard deviations. Hundreds of functions are tested at once, so two would be passed by chance. */
#define DIFF_THRESHOLD 3.5

typedef struct {
	profile *p;
	profile_type type;
	/* Of the type, and of the CPU time in it. Waiting for a CPU is left out: it says how busy the machine was. */
	model values;
	int64_t total, samples, cpu_samples;
	double allocated, allocated_variance; /* whatever the type */
	int64_t cpu_queue; /* what was left out */
	int64_t served, scripts; /* web requests and jobs; command-line runs */
	/* Sampling gives a value v the variance v * grain. */
	double grain;
	/* The variance of one request's time, among the requests of its endpoint. */
	double request_variance;
} side;

/* Returns false, having said why, if nothing can be read. The side is to be freed either way. */
bool side_read(side *into, const query *what);
void side_free(side *of);

#endif
