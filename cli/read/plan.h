/* Which blocks of a history give a range of time: few enough to be read at once, and each datum in exactly one. */
#ifndef SONDE_READ_PLAN_H
#define SONDE_READ_PLAN_H

#include "history/blocks.h"
#include "read/history.h"

typedef struct {
	block_list blocks; /* loaded, and in the order of time */
	block_list lost;
} plan;

typedef struct {
	int64_t steps; /* the level is the finest that has no more in the range */
	int64_t cells; /* likewise the grade */
} plan_budget;

/* Of the blocks before `horizon` that have data in the filter's range. Those at its ends may have more. */
plan plan_new(history *from, const filter *only, int64_t horizon, plan_budget budget);
void plan_free(plan *of);

#endif
