#include "sampler.h"
#include "recording/time_limit.h"
#include "rate.h"
#include "wait.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Being woken for a request costs about what a tick does, so it pays to sleep after a few empty ones. */
#define EMPTY_TICKS_BEFORE_PARKING 4
#define CATCH_UP (500 * SONDE_US)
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

	/* Hardened services are commonly killed for this call. */
	if (prctl(PR_GET_SECCOMP) == 0 && sched_getscheduler(0) == SCHED_OTHER) {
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

/* Returns the CPU time that the sleep cost, or 0 if it was not measured. */
static int64_t sleep_until(sonde_sampler *sampler, int64_t deadline, uint32_t tick)
{
	bool measured = tick % MEASURED_SLEEPS == 0 && deadline - sonde_now() > SHORTEST_MEASURED_SLEEP;
	int64_t before = measured ? sonde_clock(CLOCK_THREAD_CPUTIME_ID) : 0;

	sonde_wakeup_wait(&sampler->thread.wakeup, deadline);
	return measured ? sonde_clock(CLOCK_THREAD_CPUTIME_ID) - before : 0;
}

static void run(void *argument)
{
	sonde_sampler *sampler = argument;
	sonde_random random;
	int64_t deadline = 0, previous = 0; /* 0 when the ticks start afresh */
	int64_t refunded = 0;
	int empty_ticks = 0;
	uint32_t ticks = 0;

	sonde_random_seed(&random);
	prctl(PR_SET_TIMERSLACK, SONDE_US);
	ask_for_short_slice();

	while (!atomic_load(&sampler->thread.stopping)) {
		int64_t period = sonde_rate_period();
		int64_t jitter = (int64_t) ((double) period * sonde_random_unit(&random));

		/* Jitter keeps the ticks out of step with the program. A fresh start has a random phase, for short requests. */
		deadline = deadline ? deadline + period / 2 + jitter : sonde_now() + jitter;
		int64_t sleep_cost = sleep_until(sampler, deadline, ticks++), now = sonde_now();
		if (ticks % TICKS_BETWEEN_REFUNDS == 0) {
			sonde_time_limit_refund(&refunded);
		}
		if (now < deadline) {
			deadline = previous = 0;
			continue;
		}

		sonde_tick tick = {now, previous ? now - previous : period, sleep_cost};
		bool busy = false;
		SONDE_EACH_THREAD (thread, sampler->writer) {
			busy |= sonde_wait_visit(thread, &tick);
		}
		previous = now;
		/* A few late ticks are made up for, or slow wake-ups would lower a high rate. */
		deadline = SONDE_MAX(deadline, now - SONDE_MAX(period / 4, CATCH_UP));
		empty_ticks = busy ? 0 : empty_ticks + 1;
		if (empty_ticks >= EMPTY_TICKS_BEFORE_PARKING) {
			park(sampler);
			deadline = previous = empty_ticks = 0;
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
