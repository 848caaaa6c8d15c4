/* Merges ranges of the spool into one upload for each service and interval. */
#ifndef SONDE_SHIP_BATCH_H
#define SONDE_SHIP_BATCH_H

#include "ship/config.h"
#include "ship/backends/cardinality.h"
#include "read/catalog.h"

typedef struct batch batch;

typedef struct {
	int64_t aged_samples; /* left out as too old */
	bool merged_detail; /* some upload was past max_detail */
} batch_losses;

typedef struct {
	bool found; /* it had not been deleted */
	bool has_heap;
} batch_finding;

/* `now` is when the spool was listed. */
batch *batch_new(const agent_config *config, cardinality_limits *limits, int64_t now);
/* Reads process after process until the batch has taken the memory that it may, and empties the ranges of the rest.
 * Fills in a finding for each range. */
void batch_read(batch *into, catalog *ranges, batch_finding *findings);
/* Reads only the live heaps of ranges that were sent before, as heaps that have not changed since. */
void batch_read_heaps(batch *into, catalog *ranges);
/* Gives the requests to the sink, oldest first, and frees the batch. */
batch_losses batch_finish(batch *of, backend_sink *sink);

#endif
