/* Wall time in the parts that call for different remedies. */
#ifndef SONDE_ANALYSIS_SPLIT_H
#define SONDE_ANALYSIS_SPLIT_H

#include "analysis/analysis.h"

typedef enum {
	SPLIT_CPU, /* outside the next two */
	SPLIT_SQL,
	SPLIT_HTTP,
	SPLIT_REST, /* other operations, sleep, and waiting for a CPU */
	SPLIT_PARTS,
} split_part;

/* The parts add up to the total. */
typedef struct {
	string_id name;
	int64_t total, parts[SPLIT_PARTS];
	bool measured; /* else operations were not seen, and their time is in the other two parts */
} time_split;

typedef ARRAY(time_split) time_splits;

/* In the order of the endpoints. From the clocks, so they hold for an endpoint with few samples too. */
time_splits splits_by_endpoint(const analysis *a);
/* The largest first. From the samples. */
time_splits splits_by_owner(const analysis *a);

/* "CPU", "SQL", "HTTP", "rest" */
const char *split_title(split_part part);

#endif
