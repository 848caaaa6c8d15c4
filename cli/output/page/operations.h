/* The calls of operations by the line that asks, context and time. They are counted, so they are never resampled:
 * where they are too many, steps of time are joined, and then the lightest operations of each kind. */
#ifndef SONDE_PAGE_OPERATIONS_H
#define SONDE_PAGE_OPERATIONS_H

#include "analysis/operation_costs.h"
#include "output/page/contexts.h"

typedef struct {
	aggregate *data;
	operation_costs costs;
	map sites; /* by a stack of the calls: one that ends at the line that asks, the same for all of that line */
	ARRAY(struct listed_operation) ranked; /* the first `kept` are listed by themselves */
	ARRAY(uint32_t) ranks; /* by operation */
	size_t kept;
	int64_t period; /* in steps */
	cells shown; /* the stack is the site, and the detail is the place in the page's list */
} page_operations;

/* Adds leaves to the profile's stacks. The labels of the aggregate's totals must not have become contexts yet. */
page_operations page_operations_new(aggregate *data);
/* Coarsens to at most about `limit` cells, and adds their stacks to `used`. Limits must not grow. */
void page_operations_fit(page_operations *of, page_contexts *contexts, size_t limit, cells *used);
/* The place in the page's list, which is that of its kind's rest unless the operation is listed. */
uint32_t page_operations_place(const page_operations *in, operation_id id);
void page_operations_write(page_operations *of, page *to);
void page_operations_free(page_operations *of);

#endif
