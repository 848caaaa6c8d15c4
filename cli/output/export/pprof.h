/* Writes a resource as gzipped pprof (profile.proto of github.com/google/pprof). */
#ifndef SONDE_EXPORT_PPROF_H
#define SONDE_EXPORT_PPROF_H

#include <stdio.h>

#include "output/export/symbols.h"
#include "output/export/resource.h"

typedef struct pprof_writer pprof_writer;

typedef struct {
	const export_column *columns;
	size_t column_count, default_column;
	const profile_label *conditions; /* or NULL. By column: where one has a key, only rows with that label count. */
	const char *period_type, *period_unit;
	int64_t period;
	int64_t time; /* 0 for the resource's start */
	symbols_style style;
	size_t max_samples, max_size; /* where a profile ends; 0 for no limit. The size is before compression. */
	/* Calls pprof_add_label and pprof_add_number for the row. */
	void (*labels)(pprof_writer *writer, const cell_row *row, void *context);
	void *context;
	FILE *file; /* if set, the output is passed on to it as it is made */
} pprof_layout;

/* Appends one profile, of the sorted cells from *next on that have a value in a column, and moves *next past them.
 * Returns the number of samples in it. */
size_t pprof_write(buffer *to, profile *p, const resource *from, size_t *next, const pprof_layout *layout);

/* Of two labels with one key, the first stays. */
void pprof_add_label(pprof_writer *writer, const char *key, const char *value);
void pprof_add_pair(pprof_writer *writer, profile_label label);
/* `span_id`, and `trace_id` if asked, where the span has them. */
void pprof_add_span(pprof_writer *writer, const profile_span *span, bool with_trace);
/* Readers lose a 0 that has no unit. */
void pprof_add_number(pprof_writer *writer, const char *key, int64_t value, const char *unit);

#endif
