/* Makes a block's cells fewer, and favours no stack.
 *
 * Within a stratum and a group, heavy cells stay as they are. The light ones are taken in the order of the call tree
 * and cut into runs, and each run gives all its weight to one of its cells, drawn in proportion to weight. So every
 * total stays exact, every stack keeps its expected value, and what a stack loses goes to a near relative. The two
 * values of a cell are drawn apart, or many small blocks would be counted for the stack that allocates a few large
 * ones. */
#ifndef SONDE_ARCHIVE_THINNING_H
#define SONDE_ARCHIVE_THINNING_H

#include "archive/tally.h"

typedef struct {
	uint32_t stratum, group;
	stack_id stack;
	operation_id operation;
	int64_t columns[COLUMNS];
} block_cell;

typedef struct {
	ARRAY(block_cell) cells; /* by stratum, stack in the order of the call tree, operation and group */
	unsigned groups;
} block_cells;

/* Takes the tally's cells. */
block_cells thinning_begin(tally *from, const profile_order *order);
/* Joins neighbouring groups, which changes no stack's sum. */
void thinning_regroup(block_cells *of, unsigned groups);
/* Leaves about so many cells, besides one for each stratum and group. Adds to the variances of the tally's strata. */
void thinning_apply(block_cells *of, tally *strata, size_t budget, uint64_t seed);

#endif
