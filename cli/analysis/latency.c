#include "analysis/latency.h"

int64_t latency_bound(size_t bucket)
{
	/* Steps of about 26%, rounded so that people can read them. */
	static const int64_t first[LATENCY_PER_DECADE] = {1000, 1250, 1600, 2000, 2500, 3200, 4000, 5000, 6300, 8000};
	int64_t bound = first[bucket % LATENCY_PER_DECADE];
	for (size_t decade = 0; decade < bucket / LATENCY_PER_DECADE; decade++) {
		bound *= 10;
	}
	return bound;
}

latency latency_of(const endpoint *of)
{
	latency found = {0};
	for (size_t bucket = 0, before = 0; before < of->durations.count; bucket++) {
		size_t below = bucket + 1 < LATENCY_BUCKETS ? durations_count_below(&of->durations, latency_bound(bucket + 1))
													: of->durations.count;
		found.counts[bucket] = (int64_t) (below - before);
		before = below;
	}
	return found;
}
