#include "feed.h"
#include "background.h"

#include <stdlib.h>
#include <sys/resource.h>

/* Long against a stride, so that the rate does not follow the code that it samples. */
#define SLOWED_SPAN (2 * SONDE_SECOND)

const char *const sonde_counter_names[SONDE_COUNTERS] = {
	[SONDE_DROPPED_SAMPLES] = SONDE_COUNTER_DROPPED_SAMPLES,
	[SONDE_DROPPED_REQUESTS] = SONDE_COUNTER_DROPPED "requests",
	[SONDE_DROPPED_EVENTS] = SONDE_COUNTER_DROPPED "events",
	[SONDE_DOUBTS] = "doubts",
	[SONDE_COST_THREADS] = SONDE_COUNTER_COST SONDE_COST_PART_THREADS,
	[SONDE_COST_SIGNAL] = SONDE_COUNTER_COST SONDE_COST_PART_SIGNAL,
	[SONDE_COST_HOOKS] = SONDE_COUNTER_COST SONDE_COST_PART_HOOKS,
	[SONDE_COST_BASE] = SONDE_COUNTER_COST SONDE_COST_PART_BASE,
#ifdef SONDE_DEBUG_STATS
	[SONDE_EXACT_ALLOCATIONS] = "exact.allocations",
	[SONDE_EXACT_BYTES] = "exact.bytes",
	[SONDE_EXACT_EXCEPTIONS] = "exact.exceptions",
#endif
};

static int64_t own_sleeps(void)
{
	struct rusage usage;
	return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : 0;
}

void sonde_feed_enter_request(
	sonde_feed *feed, const sonde_request_message *request, int64_t cpu, int64_t now, int64_t stride)
{
	int64_t until = request->stamp.time + SONDE_COARSE_SPAN;
	bool coarse = stride && now < until;

	/* Whoever reads one of the new offsets must find that the last request has gone. */
	atomic_thread_fence(memory_order_release);
	SONDE_STORE(feed->stride, coarse ? stride : 0);
	SONDE_STORE(feed->coarse_until, coarse ? until : SONDE_MIN(SONDE_LOAD(feed->coarse_until), now));
	SONDE_STORE(feed->cpu_of_others, SONDE_LOAD(feed->cpu_finished) - request->cpu);
	SONDE_STORE(feed->cpu_offset, cpu - SONDE_LOAD(feed->cpu_finished));
	SONDE_STORE(feed->wait_offset, now - cpu - SONDE_LOAD(feed->wait_finished));
	SONDE_STORE(feed->sleeps_offset, own_sleeps() - SONDE_LOAD(feed->sleeps_finished));
	atomic_store(&feed->request, request->stamp.request);
}

void sonde_feed_slow_down(sonde_feed *feed, int64_t stride, int64_t now)
{
	stride = SONDE_MIN(stride, SONDE_STRIDE_MAX);
	if (now >= SONDE_LOAD(feed->slowed_until) || stride >= SONDE_LOAD(feed->slowed_stride)) {
		SONDE_STORE(feed->slowed_stride, stride);
		SONDE_STORE(feed->slowed_until, now + SLOWED_SPAN);
	}
}

sonde_stride sonde_feed_stride(sonde_feed *feed, int64_t now)
{
	sonde_stride for_load = {SONDE_LOAD(feed->stride), SONDE_LOAD(feed->coarse_until)};
	sonde_stride for_cost = {SONDE_LOAD(feed->slowed_stride), SONDE_LOAD(feed->slowed_until)};

	return now < for_cost.until && (now >= for_load.until || for_cost.length > for_load.length) ? for_cost : for_load;
}

int64_t sonde_feed_leave_request(sonde_feed *feed)
{
	SONDE_STORE(feed->sleeps_finished, own_sleeps() - SONDE_LOAD(feed->sleeps_offset));
	sonde_times totals = sonde_feed_times(feed);
	SONDE_STORE(feed->cpu_finished, totals.cpu);
	SONDE_STORE(feed->wait_finished, totals.wait);
	atomic_store(&feed->request, 0);
	return totals.cpu - SONDE_LOAD(feed->cpu_of_others);
}

void sonde_feed_reset(sonde_feed *feed)
{
	for (int slot = 0; slot < SONDE_REQUEST_SLOTS; slot++) {
		SONDE_STORE(feed->open_requests[slot], 0);
	}
	SONDE_STORE(feed->open_count, 0);
	SONDE_STORE(feed->cpu_finished, 0);
	SONDE_STORE(feed->wait_finished, 0);
	SONDE_STORE(feed->sleeps_finished, 0);
	SONDE_STORE(feed->open_runs, NULL);
	SONDE_STORE(feed->coarse_until, 0);
	SONDE_STORE(feed->slowed_until, 0);
	SONDE_STORE(feed->long_wait.seen, 0);
}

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

int64_t sonde_feed_sleeps(sonde_feed *feed)
{
	static const char field[] = "\nvoluntary_ctxt_switches:";
	uint64_t request = atomic_load(&feed->request);

	if (request) {
		char text[8192];
		const char *found = strstr(sonde_task_read(feed->tid, "status", text, sizeof(text)), field);
		int64_t offset = atomic_load(&feed->sleeps_offset);
		if (found && atomic_load(&feed->request) == request) {
			return strtoll(found + sizeof(field) - 1, NULL, 10) - offset;
		}
	}
	return SONDE_LOAD(feed->sleeps_finished);
}
