/* The operations whose calls or time differ between two sides by more than noise. docs/diff.md gives the method. */
#ifndef SONDE_ANALYSIS_OPERATION_CHANGES_H
#define SONDE_ANALYSIS_OPERATION_CHANGES_H

#include "analysis/comparison.h"

typedef struct {
	const operation_cost *costs[SIDES]; /* NULL on a side that lacks it */
	difference calls, time;
	double size; /* of the change that it is ranked by */
} operation_change;

typedef struct {
	ARRAY(operation_change) all; /* the largest first: by calls for the type `operations`, and else by time */
	bool per_request;
} operation_changes;

/* Both sides must have measured operations. Free `all`. */
operation_changes operation_changes_new(const comparison *c);

#endif
