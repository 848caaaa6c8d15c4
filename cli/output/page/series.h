/* One value of one kind by stack, context and slot, in a bounded number of cells. Too many are resampled in the order
 * of the call tree, so every frame of the flame graph keeps its sum to within two quanta. */
#ifndef SONDE_PAGE_SERIES_H
#define SONDE_PAGE_SERIES_H

#include "output/page/page.h"

typedef struct {
	const char *name;
	const cells *from; /* sorted; labels are contexts, and the slot is the step or the detail */
	unsigned kind, value;
	ARRAY(cell) shown; /* with the value first */
	int64_t quantum; /* 0 if those are all of `from` */
} page_series;

/* Picks about `limit` cells to show, and adds their stacks to `used`, weighted by their shares. It may be tried with
 * one limit after another. */
void series_fit(page_series *series, size_t limit, cells *used);
/* Writes the columns, and a member of "quanta". */
void series_write(page_series *series, const char *suffix, page *to);

#endif
