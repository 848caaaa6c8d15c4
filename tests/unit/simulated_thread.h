/* A PHP thread on a machine whose clocks the test moves, with the real feed and time account, and a ledger in place of
 * the recording. What is defined here keeps libc's clocks, /proc and the segment out of the link. */
#ifndef SONDE_SIMULATED_THREAD_H
#define SONDE_SIMULATED_THREAD_H

#include "recording/arena.h"
#include "recording/background.h"
#include "recording/time_account.h"
#include "unit.h"

#include <stdio.h>
#include <sys/resource.h>

/* As the kernel numbers the exact CPU clock of thread 1. */
#define THREAD_CLOCK ((clockid_t) (~1U << 3 | 6))

enum {
	UNSAMPLED,
	FIRST,
	SECOND,
	THIRD,
	PLACES
};

static struct {
	int64_t now, cpu, run_delay, sleeps;
} machine;

static struct simulation {
	sonde_feed *feed;
	sonde_output output;
	sonde_stream stream;
	uint64_t requests;
	int64_t stride; /* of the next request */
	int wakeups;
	sonde_node stacks[PLACES];
	int64_t ledger[SONDE_SAMPLE_QUEUE + 1][PLACES];
	size_t written; /* without fillers */
	size_t posted;
	struct posted_sample {
		uint32_t kind;
		int place;
		sonde_time_message message;
	} ring[4096];
} simulation;

int clock_gettime(clockid_t clock, struct timespec *reading)
{
	*reading = sonde_timespec(clock == CLOCK_MONOTONIC ? machine.now : machine.cpu);
	return 0;
}

int getrusage(__rusage_who_t who, struct rusage *usage)
{
	*usage = (struct rusage){.ru_nvcsw = machine.sleeps};
	return 0;
}

const char *sonde_task_read(pid_t tid, const char *name, char *text, size_t size)
{
	if (strcmp(name, "schedstat") == 0) {
		snprintf(text, size, "%lld %lld 1\n", (long long) machine.cpu, (long long) machine.run_delay);
	} else {
		snprintf(text, size, "Name:\tphp\nvoluntary_ctxt_switches:\t%lld\n", (long long) machine.sleeps);
	}
	return text;
}

void sonde_wakeup_send(sonde_wakeup *wakeup)
{
	simulation.wakeups++;
}

sonde_sample sonde_stream_sample_at(sonde_stream *stream, int kind, const sonde_place *place)
{
	return (sonde_sample){.kind = kind, .stack = place->stack ? place->stack - simulation.stacks : UNSAMPLED};
}

void sonde_stream_write(sonde_stream *stream, const sonde_sample *sample)
{
	assert_true((sample->kind & SONDE_SAMPLE_KIND_MASK) <= SONDE_SAMPLE_QUEUE);
	simulation.written += !(sample->kind & SONDE_SAMPLE_FILLER);
	simulation.ledger[sample->kind & SONDE_SAMPLE_KIND_MASK][sample->stack] += (int64_t) sample->values[0] * SONDE_US;
}

void sonde_place_keep(sonde_stream *stream, sonde_place *kept, const sonde_place *place)
{
	*kept = *place;
}

static inline void simulate(sonde_feed *feed, int64_t period)
{
	sonde_buffer_free(&simulation.stream.time.samples);
	memset(&simulation, 0, sizeof(simulation));
	memset(&machine, 0, sizeof(machine));
	memset(feed, 0, sizeof(*feed));
	/* A CPU clock that reads 0 belongs to a thread that is gone. */
	machine.now = machine.cpu = SONDE_MS;
	feed->cpu_clock = THREAD_CLOCK;
	simulation.feed = simulation.stream.feed = feed;
	simulation.stream.output = &simulation.output;
	simulation.output.unsampled = &simulation.stacks[UNSAMPLED];
	simulation.output.period = period;
	simulation.output.cpu_sampled = true;
}

static inline void begin_request(void)
{
	sonde_feed_enter_request(simulation.feed, &(sonde_request_message){.stamp = {machine.now, ++simulation.requests}},
		machine.cpu, machine.now, simulation.stride);
}

static inline void end_request(void)
{
	sonde_feed_leave_request(simulation.feed);
}

static inline int64_t cpu_in_requests(void)
{
	return sonde_feed_times(simulation.feed).cpu;
}

static inline void post_message(uint32_t kind, int place, sonde_time_message message)
{
	assert_true(simulation.posted < SONDE_COUNT(simulation.ring));
	simulation.ring[simulation.posted++] = (struct posted_sample){kind, place, message};
}

static inline void post(uint32_t kind, int place, int64_t duration)
{
	post_message(kind, place, (sonde_time_message){{machine.now, simulation.requests}, duration, cpu_in_requests(), 0});
}

static inline void flush(sonde_drain how)
{
	sonde_time_account_open(&simulation.stream);
	for (const struct posted_sample *at = simulation.ring; at < simulation.ring + simulation.posted; at++) {
		sonde_place place = {.stack = &simulation.stacks[at->place], .stamp = at->message.stamp};
		sonde_time_account_add(&simulation.stream, at->kind, &at->message, &place);
	}
	sonde_time_account_settle(&simulation.stream, how);
	simulation.posted = 0;
	SONDE_STORE(simulation.feed->counters[SONDE_DROPPED_SAMPLES], 0);
}

static inline int64_t charged(sonde_sample_kind kind, int place)
{
	return simulation.ledger[kind][place];
}

static inline int64_t total(sonde_sample_kind kind)
{
	int64_t sum = 0;
	for (int place = 0; place < PLACES; place++) {
		sum += charged(kind, place);
	}
	return sum;
}

#endif
