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
	size_t bucket = 0;
	int64_t end = latency_bound(1);
	ARRAY_EACH (duration, of->durations) {
		while (*duration >= end && bucket + 1 < LATENCY_BUCKETS) {
			end = latency_bound(++bucket + 1);
		}
		found.counts[bucket]++;
	}
	return found;
}
