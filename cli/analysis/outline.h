/* The call tree, cut down to what a person can read: small branches go, and a chain of functions that only pass their
 * value on becomes one row. What such a chain calls on the side, as middleware does, is listed under that row.
 * A function that calls itself is one frame. */
#ifndef SONDE_ANALYSIS_OUTLINE_H
#define SONDE_ANALYSIS_OUTLINE_H

#include "analysis/analysis.h"

typedef struct {
	function_id first, last; /* of the chain */
	stack_id stack; /* one that ends in the chain */
	uint32_t length, depth;
	uint32_t crowd; /* if not 0, the row is for this many small callees together, and has no functions */
	int64_t self, total; /* self is of the whole chain */
	bool youngest; /* no sibling follows */
} outline_row;

typedef struct {
	ARRAY(outline_row) rows; /* depth first, largest first */
	int64_t least; /* smaller branches were left out */
} outline;

outline outline_new(const analysis *of, size_t rows_max, bool with_operations);
void outline_free(outline *of);

#endif
