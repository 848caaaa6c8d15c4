/* How much of a change in CPU time is the machine's. A busy machine slows all functions alike, and a change of code
 * only some, so the functions whose shares have held are a yardstick for its speed. */
#ifndef SONDE_ANALYSIS_MACHINE_H
#define SONDE_ANALYSIS_MACHINE_H

#include "analysis/estimate.h"
#include "analysis/costs.h"

/* Two bounds on the factor, as shares. */
typedef struct {
	double witnessed; /* where the recordings show that the same work was done */
	double blind; /* where they cannot */
} machine_bounds;

typedef struct {
	double factor; /* 1 if the machine cannot explain the change */
	bool broad; /* so many functions agree on it that no change of code is likely to be the cause */
} machine_speed;

/* `cpu` is each side's CPU time, in one profile and at one mix; `divisors` give it per request. */
machine_speed machine_estimate(const side sides[SIDES], const strata *groups, const call_tree cpu[SIDES],
	const double divisors[SIDES], machine_bounds bounds);

#endif
