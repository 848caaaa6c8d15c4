/* One quantity by stack, labels and time, in a bounded number of cells.
 *
 * Too many cells are resampled: their values are laid end to end, the line is cut into quanta, and each quantum goes
 * whole to the cell under one random point of it. That favours no cell, and any run of neighbouring cells keeps its sum
 * to within two quanta. Cells are in the order of the call tree, so this holds for every frame of the flame graph. */
#ifndef SONDE_PAGE_SERIES_H
#define SONDE_PAGE_SERIES_H

#include "output/page/axis.h"
#include "output/page/contexts.h"
#include "output/page/tree.h"

typedef struct {
	uint32_t stack; /* a stack_id while the series grows, then its rank in the tree */
	uint32_t labels; /* a labels_id, then a context */
	int64_t slot; /* a time, then a bucket; in a heap series, a snapshot */
	int64_t value;
} html_cell;

typedef struct {
	int64_t quantum; /* 0 while all values are exact */
	int64_t position, point; /* in the current quantum */
	unsigned short random[3];
} html_resampler;

typedef ARRAY(html_cell) html_cells;

/* A zeroed series is empty. */
typedef struct {
	html_cells cells;
	html_resampler resampler; /* of what is added, once there has been too much */
	html_cells shown; /* by the last fit */
	int64_t quantum; /* of those, or 0 if they are exact */
} html_series;

/* The cell's slot is a time on the axis. Without an axis, it is kept as it is. */
void html_series_add(html_series *series, const html_axis *axis, html_cell cell);
/* Makes the series count for its label sets, where some must be merged. */
void html_series_weigh(const html_series *series, html_contexts *contexts);
/* Ends the growth. */
void html_series_settle(html_series *series, const html_axis *axis, const html_tree *tree, html_contexts *contexts);

/* Picks about `limit` cells to show, and uses their stacks. It may be tried with one limit after another. */
void html_series_fit(html_series *series, size_t limit, html_tree *tree);
/* Writes the columns, and a member of the open object "quanta". */
void html_series_write(const html_series *series, const char *name, const html_tree *tree, html_page *page);
void html_series_free(html_series *series);

#endif
