/* Two sides in one set of names, and which of their differences are more than noise. docs/diff.md gives the method. */
#ifndef SONDE_ANALYSIS_COMPARISON_H
#define SONDE_ANALYSIS_COMPARISON_H

#include <math.h>

#include "analysis/machine.h"

/* Values are per request where the comparison is. */
typedef struct {
	double before, after;
	double expected; /* BEFORE's, at the speed that the machine had AFTER */
	bool real;
} difference;

static inline bool difference_shows(difference of)
{
	return fabs(of.after - of.before) > 1e-9 * of.before;
}

typedef struct {
	function_id function;
	uint32_t depth; /* of its deepest call */
	difference self, total;
} function_change;

typedef struct {
	const side *sides;
	profile *names;
	cells values[SIDES]; /* by the stacks of `names` */
	double divisors[SIDES];
	bool per_request;
	bool same_mix; /* each endpoint has the same share of the requests on both sides */
	double noise; /* the share by which a function must change, to count */
	double time_noise; /* the same for a time, whatever the type */
	double grains[SIDES]; /* chance gives a value v the variance v * grain */

	difference whole;
	machine_speed machine;
	double change; /* of the whole and beyond the machine's, as a share of BEFORE */
	ARRAY(function_change) functions;
	function_change culprit; /* the code that best explains a growth of the whole; function 0 if none grew */
} comparison;

/* The sides must outlive the comparison. */
void comparison_make(comparison *c, const side sides[SIDES], machine_bounds bounds);
void comparison_free(comparison *c);

/* Judges the change of any part of the program, from its sums on both sides and its CPU time before. */
difference comparison_judge(const comparison *c, int64_t before, int64_t after, int64_t cpu_before);
/* Puts the real and large changes of self, or of total, first. */
void comparison_sort(comparison *c, bool self);
/* Whether a side has too few samples to tell small changes from chance. */
bool comparison_is_rough(const comparison *c);

#endif
