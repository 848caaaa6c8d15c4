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
	bool probed_calls; /* a segment lists the probe `operations` */
} resource;

/* A sample type, as a format names it. */
typedef struct {
	const char *name, *unit;
	measure measure;
} export_column;

#define EXPORT_COLUMNS_MAX (TYPE_COUNT + 1)

export_column export_column_of(profile_type type);
export_column export_column_of_live_blocks(void);
/* The columns of exported files, without those of the `omitted` kinds. Returns how many. */
size_t export_columns(export_column columns[EXPORT_COLUMNS_MAX], unsigned omitted);

void resource_add_segment(resource *to, profile *p, const profile_segment *segment);
/* The kinds that were not recorded, so that a 0 of theirs would be false. */
unsigned resource_unmeasured(const resource *of);
/* The nanoseconds between time samples at the highest rate. No value is scaled by it. */
int64_t resource_period(const resource *of, const profile *p);

#endif
