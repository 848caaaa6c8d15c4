/* All that the writer can see of one PHP thread: its rings, clocks and counters. */
#ifndef SONDE_FEED_H
#define SONDE_FEED_H

#include "long_wait.h"
#include "message.h"
#include "ring.h"

#include <sys/types.h>

/* Under load, so much of the start of each request is sampled coarsely. The rest of a second then has 85 samples. */
#define SONDE_COARSE_SPAN (150 * SONDE_MS)
/* The lowest rate. Two strides fit into the span, so the sampler learns of each request in time. */
#define SONDE_HZ_LEAST 19
#define SONDE_STRIDE_MAX (SONDE_SECOND / SONDE_HZ_LEAST)

/* One ring for each context that can interrupt or run beside the others. */
typedef enum {
	SONDE_FROM_THREAD,
	SONDE_FROM_SIGNAL,
	SONDE_FROM_SAMPLER,
	SONDE_SOURCES,
} sonde_source;

typedef enum {
	SONDE_DROPPED_SAMPLES,
	SONDE_DROPPED_REQUESTS,
	SONDE_DROPPED_EVENTS,
	SONDE_DOUBTS,
	/* Microseconds of CPU time. */
	SONDE_COST_THREADS,
	SONDE_COST_SIGNAL,
	SONDE_COST_HOOKS,
	SONDE_COST_BASE,
#ifdef SONDE_DEBUG_STATS
	SONDE_EXACT_ALLOCATIONS,
	SONDE_EXACT_BYTES,
	SONDE_EXACT_EXCEPTIONS,
#endif
	SONDE_COUNTERS,
} sonde_counter;

extern const char *const sonde_counter_names[SONDE_COUNTERS];

typedef enum {
	SONDE_FEED_UNUSED, /* a new thread may claim it */
	SONDE_FEED_CLAIMED,
	SONDE_FEED_LIVE,
	SONDE_FEED_ENDED, /* the writer reads the rest and makes it unused */
} sonde_feed_state;

/* Feeds are reused but not freed while Sonde's threads run, so a late signal or tick never meets freed memory. */
typedef struct sonde_feed {
	struct sonde_feed *next;
	_Atomic int state; /* publishes the fields below */
	pid_t tid;
	clockid_t cpu_clock;
	sonde_ring rings[SONDE_SOURCES];
	_Atomic uint64_t counters[SONDE_COUNTERS]; /* since the writer last took them */

	/* By slot, the requests that have begun and not ended. All but the running one are suspended. */
	_Atomic uint64_t open_requests[SONDE_REQUEST_SLOTS];
	_Atomic uint32_t open_count; /* with those that have no slot */
	/* The running request, or 0. Publishes the offsets. */
	_Atomic uint64_t request;
	_Atomic int64_t cpu_of_others; /* the part of the thread's total inside requests that is not this one's */
	/* While a request runs: the thread's CPU time, time off the CPU and number of sleeps outside requests. */
	_Atomic int64_t cpu_offset;
	_Atomic int64_t wait_offset;
	_Atomic int64_t sleeps_offset;
	/* The last request has one sample in each stride until then. With a stride of 0, that time is past. */
	_Atomic int64_t stride;
	_Atomic int64_t coarse_until;
	/* Likewise for costly stacks, in whatever request. */
	_Atomic int64_t slowed_stride;
	_Atomic int64_t slowed_until;
	sonde_long_wait long_wait;
	/* Totals up to when the thread last left a request. */
	_Atomic int64_t cpu_finished;
	_Atomic int64_t wait_finished;
	_Atomic int64_t sleeps_finished;
	/* The CPU time that one sleep has lately cost the sampler, at ticks that found this thread asleep. */
	_Atomic int64_t sleep_cost;
	/* How long the sampler has kept it from running code, since the writer last took this. */
	_Atomic int64_t preempted;
	/* By site slot, while any has calls that its ring has not told of; else NULL. */
	const sonde_run *_Atomic open_runs;

	struct sonde_stream *stream; /* the writer's */
} sonde_feed;

typedef struct {
	int64_t cpu;
	int64_t wait;
} sonde_times;

/* On the feed's own thread, at the request's start or after a suspension. `cpu` and `now` are the thread's clocks.
 * `stride` is 0 for the full rate. */
void sonde_feed_enter_request(
	sonde_feed *feed, const sonde_request_message *request, int64_t cpu, int64_t now, int64_t stride);
/* The same. Returns the CPU time that the request has used in all. */
int64_t sonde_feed_leave_request(sonde_feed *feed);
/* Before the feed serves another thread. */
void sonde_feed_reset(sonde_feed *feed);

/* The thread's totals inside requests. Any thread. */
sonde_times sonde_feed_times(sonde_feed *feed);
/* How often it has gone to sleep inside requests; less if /proc does not tell. Writer thread. */
int64_t sonde_feed_sleeps(sonde_feed *feed);

typedef struct {
	int64_t length, until;
} sonde_stride;

/* Samples the thread by strides at least so long, for a while. Any thread; async-signal-safe. */
void sonde_feed_slow_down(sonde_feed *feed, int64_t stride, int64_t now);
/* The longer one of those in force, or else the last request's. The same. */
sonde_stride sonde_feed_stride(sonde_feed *feed, int64_t now);

#endif
