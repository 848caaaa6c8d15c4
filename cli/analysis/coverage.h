/* Which part of the recordings a probe saw. A spool may hold processes with and without it, as after an upgrade. */
#ifndef SONDE_ANALYSIS_COVERAGE_H
#define SONDE_ANALYSIS_COVERAGE_H

#include "store/aggregate.h"

/* The counts are of those that had the probe on. */
typedef struct {
	bool some, all; /* of the segments that passed the filters; of no segments, both */
	int64_t served, scripts; /* web requests and jobs; command-line runs */
	map by_endpoint; /* both together */
} coverage;

/* The aggregate needs KEEP_OVERVIEW. */
coverage coverage_new(const aggregate *of, const char *probe);
void coverage_free(coverage *of);

#endif
