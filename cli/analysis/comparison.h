/* Two sides in one set of names, and which of their differences are more than noise. docs/diff.md gives the method. */
#ifndef SONDE_ANALYSIS_COMPARISON_H
#define SONDE_ANALYSIS_COMPARISON_H

#include "analysis/machine.h"

/* Values are per request where the comparison is. */
typedef struct {
	double before, after;
	double expected; /* BEFORE's, at the speed that the machine had AFTER */
	bool real;
} difference;

typedef struct {
	function_id function;
	uint32_t depth; /* of its deepest call */
	difference self, total;
} function_change;

typedef struct {
	const side *sides;
	profile *names;
	model values[SIDES]; /* by the stacks of `names` */
	double divisors[SIDES];
	bool per_request;
	double noise; /* the share by which a function must change, to count */

	difference whole;
	machine_speed machine;
	double change; /* of the whole and beyond the machine's, as a share of BEFORE */
	ARRAY(function_change) functions;
} comparison;

/* The sides must outlive the comparison. */
void comparison_make(comparison *c, const side sides[SIDES], machine_bounds bounds);
void comparison_free(comparison *c);

/* Of a value's change by sampling alone, as if the total were not known. */
double comparison_variance(const comparison *c, double before, double after);
/* The code that best explains a growth of the whole, or NULL. */
const function_change *comparison_culprit(const comparison *c);

#endif
