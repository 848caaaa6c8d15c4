/* How many requests took how long. The buckets are fixed, so two histograms merge by adding their counts. */
#ifndef SONDE_ANALYSIS_LATENCY_H
#define SONDE_ANALYSIS_LATENCY_H

#include "store/requests.h"

#define LATENCY_PER_DECADE 10
/* From a microsecond to eleven days. The first also has all that is shorter, and the last all that is longer. */
#define LATENCY_BUCKETS (12 * LATENCY_PER_DECADE)

typedef struct {
	int64_t counts[LATENCY_BUCKETS];
} latency;

/* The shortest duration of a bucket. LATENCY_BUCKETS gives the end of the last. */
int64_t latency_bound(size_t bucket);
/* Of its finished requests. Their durations must be sorted. */
latency latency_of(const endpoint *of);

#endif
