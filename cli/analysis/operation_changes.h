/* The operations whose calls or time differ between two sides by more than noise. docs/diff.md gives the method. */
#ifndef SONDE_ANALYSIS_OPERATION_CHANGES_H
#define SONDE_ANALYSIS_OPERATION_CHANGES_H

#include "analysis/comparison.h"
#include "analysis/difference.h"

typedef struct {
	const operation_pair *operation;
	difference calls, time;
	double size; /* of the change that it is ranked by */
} operation_change;

/* The largest first: by calls for the type `operations`, and else by time. */
typedef ARRAY(operation_change) operation_changes;

/* `calls` and `time` are by the comparison's operations. `risk` is the chance of any false row, and `wall` is BEFORE's
 * time per request. */
operation_changes operation_changes_new(
	const comparison *c, const estimates *calls, const estimates *time, double risk, difference whole, double wall);

/* What it surely adds to the comparison's type, or takes from it. */
difference operation_change_effect(const comparison *c, const operation_change *of);
/* The line, of the side that describes the operation, whose calls of it changed the most within the scope. */
frame_id operation_change_asker(const comparison *c, const operation_change *of, scope over);

#endif
