/* The sums behind /metrics, in a bounded number of rows. A row's sums only grow, and so does their total over all
 * rows. A zeroed table is empty. */
#ifndef SONDE_SERVE_METRICS_TABLE_H
#define SONDE_SERVE_METRICS_TABLE_H

#include "store/visitor.h"
#include "util/map.h"
#include "util/memory.h"

#define METRICS_ENDPOINTS_MAX 300
#define METRICS_SERVICES_MAX 32

/* The upper bounds of the histograms' buckets, in microseconds and bytes. One more bucket takes the rest. */
static const int64_t metrics_duration_bounds[] = {
	5000, 10000, 25000, 50000, 100000, 250000, 500000, 1000000, 2500000, 5000000, 10000000, 30000000, 120000000};
static const int64_t metrics_memory_bounds[] = {
	4 << 20, 16 << 20, 32 << 20, 64 << 20, 128 << 20, 256 << 20, 512 << 20, 1 << 30};

typedef enum {
	METRICS_PROBE_OPERATIONS,
	METRICS_PROBE_ALLOC,
	METRICS_PROBE_TIMELINE,
	METRICS_PROBES,
} metrics_probe;

static const char *const metrics_probe_names[METRICS_PROBES] = {"operations", "alloc", "timeline"};

/* Times are microseconds, since a large pool would fill 63 bits with nanoseconds in months. */
typedef enum {
	METRIC_REQUESTS,
	METRIC_ERRORS,
	METRIC_UNFINISHED,
	METRIC_DURATION,
	METRIC_CPU,
	METRIC_PEAK_MEMORY,
	METRIC_ALLOCATED,
	METRIC_FATAL_ERRORS,
	METRIC_MEMORY_DEATHS,
	METRIC_MEASURED, /* by probe: the requests that it saw */
	METRIC_CALLS = METRIC_MEASURED + METRICS_PROBES, /* this and the next two, by the kind of operation */
	METRIC_CALL_TIME = METRIC_CALLS + SONDE_OPERATION_KINDS,
	METRIC_CALL_FAILURES = METRIC_CALL_TIME + SONDE_OPERATION_KINDS,
	METRIC_DURATIONS = METRIC_CALL_FAILURES + SONDE_OPERATION_KINDS, /* this and the next, by bucket */
	METRIC_PEAKS = METRIC_DURATIONS + COUNT_OF(metrics_duration_bounds) + 1,
	METRICS = METRIC_PEAKS + COUNT_OF(metrics_memory_bounds) + 1,
} metric;

typedef struct {
	int64_t values[METRICS];
	unsigned probes; /* a bit for each that has measured any of it */
} metrics_sums;

typedef struct {
	const char *service, *endpoint;
	unsigned type; /* a sonde_request_kind or PROFILE_NO_REQUEST */
} metrics_name;

typedef struct {
	metrics_name name; /* its own copy */
	metrics_sums sums;
	int64_t generation; /* tells it from any earlier row of that name, also in an earlier run of the server */
	uint64_t traffic; /* its requests, of which older ones count for less */
	bool has_place; /* among the METRICS_ENDPOINTS_MAX */
} metrics_row;

typedef struct {
	ARRAY(metrics_row *) all;
	map places; /* by the hash of a name: the index + 1 */
} metrics_rows;

typedef struct {
	metrics_rows shown;
	size_t endpoints; /* the rows that have a place */

	/* Private. */
	metrics_rows news;
	map services; /* the hashes of those that have their own name */
	map waiting; /* by the hash of a name that has no place: its traffic */
	int64_t generation, aged; /* the latest; when traffic was last halved */
	size_t replacements; /* since then */
} metrics_table;

/* Where to add what is new of this name. The pointer holds until the next call on the table. */
metrics_sums *metrics_table_news(metrics_table *of, metrics_name name);
/* Moves the news to the rows that are shown. */
void metrics_table_settle(metrics_table *of);
void metrics_table_free(metrics_table *of);

void metrics_sums_add(metrics_sums *to, const metrics_sums *added);
metrics_name metrics_name_copy(metrics_name name);
void metrics_name_free(metrics_name copy);

#endif
