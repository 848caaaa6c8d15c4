/* What one pprof or OTLP profile is made of: the cells of one service, or of all, over some time. Zero it. */
#ifndef SONDE_EXPORT_RESOURCE_H
#define SONDE_EXPORT_RESOURCE_H

#include "store/cells.h"

typedef struct {
	cells cells;
	time_span span;
	labels_id labels; /* of the service */
	labels_id meta; /* what all its segments agree on */
	bool has_meta;
} resource;

/* A sample type, as a format names it. */
typedef struct {
	const char *name, *unit;
	measure measure;
} export_column;

/* The columns of exported files: one for each type, and then the live blocks. */
#define EXPORT_COLUMNS (TYPE_COUNT + 1)
export_column export_column_at(size_t index);

void resource_add_segment(resource *to, profile *p, const profile_segment *segment);
/* The nanoseconds between time samples. */
int64_t resource_period(const resource *of, const profile *p);

#endif
