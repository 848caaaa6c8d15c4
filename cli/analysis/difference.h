/* A value on both sides, and whether its change is more than noise. */
#ifndef SONDE_ANALYSIS_DIFFERENCE_H
#define SONDE_ANALYSIS_DIFFERENCE_H

#include <math.h>

#include "analysis/estimate.h"

/* Values are per request where the comparison is. */
typedef struct {
	double before, after;
	double expected; /* BEFORE's, at the speed that the machine had AFTER */
	double variance; /* of its change, by chance */
	bool real;
	double cpu; /* of `before` */
} difference;

static inline difference difference_of(estimate of)
{
	return (difference){of.before, of.after, of.expected, of.variance, false, of.cpu};
}

static inline bool difference_shows(difference of)
{
	return fabs(of.after - of.before) > ESTIMATE_ROUNDING * of.before;
}

/* What the machine does not explain. */
static inline double difference_excess(difference of)
{
	return of.after - of.expected;
}

#endif
