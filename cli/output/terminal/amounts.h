/* Table cells that several sections share. */
#ifndef SONDE_TERMINAL_AMOUNTS_H
#define SONDE_TERMINAL_AMOUNTS_H

#include "analysis/operation_costs.h"
#include "output/terminal/table.h"

/* How to show a type's values. */
typedef struct {
	profile_type type;
	int64_t whole; /* what shares are of */
	int64_t divisor; /* requests, or 0 for plain sums */
} scale;

/* Times per request are all in milliseconds, so that a column can be read at a glance. */
units_text scale_format(scale by, double value);
/* Such as "wall time per request". */
units_text scale_title(scale by);

/* A pair of columns, and their two cells: the value and its share. */
void amounts_columns(table *t, const char *title, int flags);
void amounts_cells(table *t, scale by, int64_t value);
/* One cell: the function of a frame, and its place. */
void amounts_site(table *t, const profile *p, frame_id frame);
/* One cell each: an operation's name; the line that spends the most on it, and how many others there are. */
void amounts_operation(table *t, const profile *p, const operation_cost *of);
void amounts_asker(table *t, const profile *p, const operation_cost *of);
/* One cell, for a label's value that may be missing. */
void amounts_name(table *t, const profile *p, string_id name);

#endif
