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
} difference;

static inline difference difference_of(estimate of)
{
	return (difference){of.before, of.after, of.expected, of.variance, false};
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

static inline bool difference_is_shared(difference of, difference by)
{
	return by.real && difference_excess(of) * difference_excess(by) > 0;
}

/* A part's change that the whole does not share must be more than a busy machine does to unlike code: that may stretch
 * `cpu`, the part's expected time on the CPU, by the share `unevenness`, or shrink it by the same factor. */
static inline bool difference_is_borne_out(difference of, double cpu, difference whole, double unevenness)
{
	double excess = difference_excess(of);
	return difference_is_shared(of, whole) || excess > cpu * unevenness ||
		-excess > cpu * unevenness / (1 + unevenness);
}

/* The viewer knows these numbers. */
typedef enum {
	DIFFERENCE_NOISE,
	DIFFERENCE_MORE,
	DIFFERENCE_LESS,
} difference_verdict;

static inline difference_verdict difference_judge(difference of)
{
	return !of.real ? DIFFERENCE_NOISE : difference_excess(of) > 0 ? DIFFERENCE_MORE : DIFFERENCE_LESS;
}

#endif
