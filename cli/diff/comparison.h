/* Two sides in one set of names, and which of their differences are more than noise. docs/diff.md gives the method. */
#ifndef SONDE_DIFF_COMPARISON_H
#define SONDE_DIFF_COMPARISON_H

#include "diff/match.h"
#include "diff/side.h"

/* In standard deviations. Hundreds of functions are tested at once, so two would be passed by chance. */
#define COMPARISON_THRESHOLD 3.5

/* Values are per request where the comparison is. */
typedef struct {
	double before, after;
	double score; /* the change beyond the machine's, in standard deviations */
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
	double noise; /* the share by which the machine may slow or speed a whole run */

	difference whole; /* its score is not set */
	double machine; /* the factor by which the machine seems to have done so; 1 if it cannot explain the change */
	double change; /* of the whole and beyond the machine's, as a share of BEFORE */
	ARRAY(function_change) functions;
} comparison;

/* The sides must outlive the comparison. */
void comparison_make(comparison *c, const side sides[SIDES], double noise);
void comparison_free(comparison *c);

/* Of a value's change by sampling alone, as if the total were not known. */
double comparison_variance(const comparison *c, double before, double after);
/* The code that best explains a growth of the whole, or NULL. */
const function_change *comparison_culprit(const comparison *c);

#endif
