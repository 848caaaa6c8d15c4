/* Two sides in one set of names and at one mix of endpoints, with the machine's speed: all that a verdict is made from.
 */
#ifndef SONDE_ANALYSIS_COMPARISON_H
#define SONDE_ANALYSIS_COMPARISON_H

#include "analysis/machine.h"
#include "analysis/path_changes.h"

/* An operation on both sides. */
typedef struct {
	const operation_cost *costs[SIDES]; /* NULL on a side that lacks it */
	sonde_operation_kind kind;
	double awake; /* its sampled time on or waiting for a CPU, less that asleep: above 0 for one such as SQLite's */
} operation_pair;

typedef struct {
	const side *sides;
	profile *names;
	strata strata;
	stack_id *stacks[SIDES]; /* by a side's own stack: that of `names` */
	cells values[SIDES]; /* by the stacks of `names`, at the common mix */
	double units[SIDES]; /* what gives those per request */
	machine_speed machine;
	double time_noise; /* the share by which the time of a part must change, to count */
	double unevenness; /* see difference_is_borne_out; 0 unless the machine was busy */

	uint32_t *depths; /* by function: of its deepest call */
	partition by_function; /* see FUNCTION_PART */
	ARRAY(operation_pair) operations; /* from 1; empty unless they bear on the type, and both sides measured them */
	partition by_operation; /* the parts are places in `operations` */
	path_changes paths; /* only for TYPE_RETAINED */
} comparison;

#define FUNCTION_PART(function, is_total) (2 * (function) + (is_total))

/* The sides must outlive the comparison. */
void comparison_make(comparison *c, const side sides[SIDES], machine_bounds bounds);
void comparison_free(comparison *c);

/* Whether operations bear on the type, and a side has any. */
bool comparison_lists_operations(const comparison *c);

/* The side that describes it: AFTER, if that has it. */
static inline int operation_pair_latest(const operation_pair *of)
{
	return of->costs[AFTER] ? AFTER : BEFORE;
}

#endif
