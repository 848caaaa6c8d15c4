/* Adds what ranges of segments hold to the table. */
#ifndef SONDE_SERVE_METRICS_COUNT_H
#define SONDE_SERVE_METRICS_COUNT_H

#include "analysis/overhead.h"
#include "read/catalog.h"
#include "serve/metrics_table.h"

static const char *const metrics_drops[] = {"samples", "requests", "events"};

/* Zero it. */
typedef struct {
	metrics_table table;
	int64_t dropped[COUNT_OF(metrics_drops)];
	overhead overhead;

	/* Private. */
	ARRAY(struct running_sums) running;
	map running_places; /* by the hash of a process and a request: the index + 1 */
} metrics_counter;

typedef struct {
	bool counted; /* or else its file had gone, and nothing of it was */
	bool malformed;
} metrics_outcome;

/* `before` is the segment before it in its process, or NULL. Give a process's ranges in order. */
metrics_outcome metrics_count(metrics_counter *to, const catalog_segment *range, const catalog_segment *before);
/* Call it when all is counted that the spool held at that time. */
void metrics_count_finish(metrics_counter *of, int64_t scanned);
void metrics_counter_free(metrics_counter *of);

#endif
