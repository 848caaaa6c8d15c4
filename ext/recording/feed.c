#include "feed.h"

const char *const sonde_counter_names[SONDE_COUNTERS] = {
	[SONDE_DROPPED_SAMPLES] = "dropped.samples",
	[SONDE_DROPPED_REQUESTS] = "dropped.requests",
	[SONDE_DROPPED_EVENTS] = "dropped.events",
	[SONDE_DOUBTS] = "doubts",
#ifdef SONDE_DEBUG_STATS
	[SONDE_EXACT_ALLOCATIONS] = "exact.allocations",
	[SONDE_EXACT_BYTES] = "exact.bytes",
	[SONDE_EXACT_EXCEPTIONS] = "exact.exceptions",
#endif
};

sonde_times sonde_feed_times(sonde_feed *feed)
{
	uint64_t request = atomic_load(&feed->request);

	if (request) {
		/* In this order, a delay between the two readings cannot pass for waiting. */
		int64_t now = sonde_now();
		int64_t cpu = sonde_clock(feed->cpu_clock);
		sonde_times times = {cpu - atomic_load(&feed->cpu_offset), now - cpu - atomic_load(&feed->wait_offset)};
		if (cpu && atomic_load(&feed->request) == request) {
			return times;
		}
	}
	return (sonde_times){SONDE_LOAD(feed->cpu_finished), SONDE_LOAD(feed->wait_finished)};
}
