#include "sampler.h"
#include "recording/time_limit.h"
#include "rate.h"
#include "schedule.h"
#include "wait.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Being woken for a request costs about what a tick does, so it pays to sleep after a few empty ones. */
#define EMPTY_TICKS_BEFORE_PARKING 4
/* One in so many, since reading the clock is a system call. */
#define MEASURED_SLEEPS 4
#define TICKS_BETWEEN_REFUNDS 16
/* A shorter one may be over before the thread has left its CPU. */
#define SHORTEST_MEASURED_SLEEP (25 * SONDE_US)

/* With a short time slice (Linux 6.12) the sampler gets a busy core at once, not when the PHP thread next sleeps. */
static void ask_for_short_slice(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attributes = {.size = sizeof(attributes), .nice = getpriority(PRIO_PROCESS, 0), .runtime = 100 * SONDE_US};

	/* Hardened services are commonly killed for this call. musl's own sched_getscheduler() always fails. */
	if (prctl(PR_GET_SECCOMP) == 0 && syscall(SYS_sched_getscheduler, 0) == SCHED_OTHER) {
		syscall(SYS_sched_setattr, 0, &attributes, 0);
	}
}

static bool any_request(sonde_writer *writer)
{
	SONDE_EACH_THREAD (thread, writer) {
		if (atomic_load(&thread->feed.request)) {
			return true;
		}
	}
	return false;
}

static void park(sonde_sampler *sampler)
{
	atomic_store(&sampler->thread.parked, true);
	if (!any_request(sampler->writer) && !atomic_load(&sampler->thread.stopping)) {
		sonde_wakeup_wait(&sampler->thread.wakeup, SONDE_FOREVER);
	}
	atomic_store(&sampler->thread.parked, false);
}

static int64_t read_own_cpu(sonde_sampler *sampler)
{
	int64_t cpu = sonde_clock(CLOCK_THREAD_CPUTIME_ID);

	SONDE_STORE(sampler->writer->sampler_cpu, cpu);
	return cpu;
}

/* Returns the CPU time that the sleep cost, or 0 if it was not measured. */
static int64_t sleep_until(sonde_sampler *sampler, int64_t deadline, uint32_t tick)
{
	bool measured = tick % MEASURED_SLEEPS == 0;
	int64_t before = measured ? read_own_cpu(sampler) : 0;

	measured = measured && deadline - sonde_now() > SHORTEST_MEASURED_SLEEP;
	sonde_wakeup_wait(&sampler->thread.wakeup, deadline);
	return measured ? read_own_cpu(sampler) - before : 0;
}

/* That of the thread that needs most. With no request running, the next will likely have the stride of the `last`. */
static sonde_need find_need(sonde_sampler *sampler, int64_t *last)
{
	sonde_need need = {sonde_rate_period(), INT64_MAX, SONDE_FOREVER};
	int64_t patience = INT64_MAX, now = sonde_now();

	SONDE_EACH_THREAD (thread, sampler->writer) {
		if (!atomic_load(&thread->feed.request)) {
			continue;
		}
		int64_t own = sonde_wait_patience(thread);
		if (own) {
			patience = SONDE_MIN(patience, own);
		} else {
			sonde_stride stride = sonde_feed_stride(&thread->feed, now);
			need.stride = SONDE_MIN(need.stride, stride.length);
			need.coarse_until = SONDE_MIN(need.coarse_until, stride.until);
		}
	}
	if (need.stride == INT64_MAX && patience != INT64_MAX) {
		return (sonde_need){patience, 0, 0};
	}
	*last = need.stride == INT64_MAX ? *last : need.stride;
	need.stride = SONDE_LOAD(sonde_rate.adaptive) ? *last : 0;
	return need;
}

static int64_t choose_deadline(sonde_sampler *sampler, sonde_schedule *schedule, int64_t *stride)
{
	sonde_need need = find_need(sampler, stride);

	/* While all wait long, another thread's new request must end the sleep. */
	if (need.period > sonde_rate_period()) {
		atomic_store(&sampler->thread.parked, true);
		need = find_need(sampler, stride);
	}
	return sonde_schedule_next(schedule, sonde_now(), need);
}

static void run(void *argument)
{
	sonde_sampler *sampler = argument;
	sonde_schedule schedule = {0};
	int64_t refunded = 0, stride = 0;
	int empty_ticks = 0;
	uint32_t ticks = 0;

	sonde_random_seed(&schedule.random);
	prctl(PR_SET_TIMERSLACK, SONDE_US);
	ask_for_short_slice();

	while (!atomic_load(&sampler->thread.stopping)) {
		int64_t deadline = choose_deadline(sampler, &schedule, &stride);
		int64_t sleep_cost = sleep_until(sampler, deadline, ticks++), now = sonde_now();

		SONDE_STORE(sampler->thread.parked, false);
		if (ticks % TICKS_BETWEEN_REFUNDS == 0) {
			sonde_time_limit_refund(&refunded);
		}
		if (now < deadline) {
			sonde_schedule_restart(&schedule, now);
			continue;
		}

		sonde_tick tick = {now, sonde_schedule_tick(&schedule, now), sleep_cost};
		bool busy = false;
		SONDE_EACH_THREAD (thread, sampler->writer) {
			busy |= sonde_wait_visit(thread, &tick);
		}
		empty_ticks = busy ? 0 : empty_ticks + 1;
		if (empty_ticks >= EMPTY_TICKS_BEFORE_PARKING) {
			park(sampler);
			sonde_schedule_restart(&schedule, sonde_now());
			empty_ticks = 0;
		}
	}
	SONDE_EACH_THREAD (thread, sampler->writer) {
		sonde_wait_forget(thread);
	}
}

bool sonde_sampler_start(sonde_sampler *sampler, sonde_writer *writer)
{
	sampler->writer = writer;
	return sonde_background_start(&sampler->thread, "sonde-sampler", run, sampler);
}
