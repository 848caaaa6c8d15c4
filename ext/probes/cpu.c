#include "cpu.h"
#include "rate.h"
#include "schedule.h"

#include <errno.h>
#include <sys/mman.h>

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

#define SIGNAL_STACK_SIZE (256 << 10)
#define PASSED_ON 0x5d

typedef struct sonde_cpu_state {
	/* The signal handler's. */
	int64_t signalled_cpu; /* what its next sample stands for */
	int64_t spent; /* on samples, and not counted yet */
	sonde_thinning thinning;
	/* Guarded by the trigger's lock. */
	struct cpu_timer {
		timer_t id;
		bool exists;
		bool paused;
		struct itimerspec remaining; /* while paused */
	} timer;
} sonde_cpu_state;

const sonde_state_layout sonde_cpu_layout = {SONDE_STATE_AT(cpu)};

static sonde_writer *_Atomic threads;
static bool taken;
/* Two, so that the handler never reads one that is half written. */
static struct sigaction others[2];
static struct sigaction *_Atomic other = &others[0];
static SONDE_THREAD_LOCAL void *signal_stack;

/* Signal handler. */
static void sample(sonde_thread *thread, int overruns, const void *context)
{
	sonde_channel *channel = &thread->channels[SONDE_FROM_SIGNAL];
	sonde_cpu_state *state = thread->cpu;
	sonde_feed *feed = &thread->feed;
	int64_t period = sonde_rate_period();

	/* The timer runs on between requests, so that short ones get their share. */
	sonde_stamp stamp = sonde_thread_stamp(thread);
	if (!atomic_load(&feed->request)) {
		return;
	}
	sonde_long_wait_end(&feed->long_wait);
	if (sonde_vm_was_in_sonde(context)) {
		SONDE_ADD(feed->counters[SONDE_COST_HOOKS], sonde_microseconds(period));
	}
	/* The timer overruns in a long system call and while its signal is blocked. */
	int64_t signalled = period * (1 + (int64_t) SONDE_MAX(overruns, 0));
	sonde_stride stride = sonde_feed_stride(feed, stamp.time);
	bool is_coarse = stamp.time < stride.until && SONDE_LOAD(sonde_rate.adaptive);
	int64_t weight = sonde_thinning_weigh(&state->thinning, signalled, is_coarse ? stride.length : 0);
	state->signalled_cpu += weight;
	if (!weight || stamp.time < SONDE_LOAD(thread->backoff_until)) {
		return;
	}
	int64_t cpu = sonde_clock(CLOCK_THREAD_CPUTIME_ID);
	sonde_time_message message = {
		stamp, state->signalled_cpu, cpu - SONDE_LOAD(feed->cpu_offset), SONDE_LOAD(thread->operation)};
	state->signalled_cpu = 0;

	sonde_walk(&channel->walker, true);
	sonde_names_resolve(&channel->names, &channel->walker, sonde_vm_opline_register(context));
	sonde_channel_send_time(channel, SONDE_SAMPLE_CPU, &message, SONDE_LOAD(thread->labels));
	int64_t cost = sonde_clock(CLOCK_THREAD_CPUTIME_ID) - cpu;
	state->spent += cost;
	SONDE_ADD(feed->counters[SONDE_COST_SIGNAL], state->spent / SONDE_US);
	state->spent %= SONDE_US;
#ifndef SONDE_STRESS
	sonde_thread_back_off(thread, channel, cost);
#else
	/* However long this took, the program gets its turn, even if the next signal is already pending. */
	int64_t now = sonde_now(), gap = 20 * SONDE_US + (now - message.stamp.time) / 2;
	SONDE_STORE(thread->backoff_until, now + gap);
	timer_settime(state->timer.id, 0, &(struct itimerspec){sonde_timespec(SONDE_MS), sonde_timespec(gap)}, NULL);
#endif
}

static void pass_on(int number, siginfo_t *info, void *context)
{
	const struct sigaction *action = atomic_load(&other);

	/* A mark in the unused end of the information ends the loop with a handler that passes signals on to us in turn. */
	char *mark = (char *) (info + 1) - 1;
	if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN || *mark == PASSED_ON) {
		return;
	}
	*mark = PASSED_ON;
	if (action->sa_flags & SA_SIGINFO) {
		action->sa_sigaction(number, info, context);
	} else {
		action->sa_handler(number);
	}
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	sonde_writer *writer = atomic_load(&threads);

	if (writer && info && info->si_code == SI_TIMER) {
		SONDE_EACH_THREAD (thread, writer) {
			if (thread == info->si_value.sival_ptr) {
				int saved = errno;
				if (atomic_load(&thread->feed.state) == SONDE_FEED_LIVE &&
					pthread_equal(thread->owner, pthread_self())) {
					sample(thread, info->si_overrun, context);
				}
				errno = saved;
				return;
			}
		}
	}
	if (info) {
		pass_on(number, info, context);
	}
}

static void pass_on_to(const struct sigaction *action)
{
	struct sigaction *spare = &others[atomic_load(&other) == &others[0]];

	*spare = *action;
	atomic_store(&other, spare);
}

bool sonde_cpu_take_signal(sonde_writer *writer)
{
	struct sigaction found, replaced, ours = {.sa_sigaction = on_signal};

	atomic_store(&threads, writer);
	if (sigaction(SONDE_SIGNAL, NULL, &found) != 0) {
		return false;
	}
	if (found.sa_sigaction == on_signal) {
		return true;
	}
	pass_on_to(&found);

	/* Our own signal never arrives during a system call, so restarting is the other handler's choice. */
	bool handled = found.sa_handler != SIG_DFL && found.sa_handler != SIG_IGN;
	ours.sa_flags = SA_SIGINFO | SA_ONSTACK | (handled ? found.sa_flags & SA_RESTART : SA_RESTART);
	sigfillset(&ours.sa_mask);
	taken = sigaction(SONDE_SIGNAL, &ours, &replaced) == 0;
	/* Another thread may have set a handler in between. */
	if (taken && replaced.sa_handler != found.sa_handler && replaced.sa_sigaction != on_signal) {
		pass_on_to(&replaced);
	}
	return taken;
}

void sonde_cpu_return_signal(void)
{
	struct sigaction found;

	if (taken && sigaction(SONDE_SIGNAL, NULL, &found) == 0 && found.sa_sigaction == on_signal) {
		sigaction(SONDE_SIGNAL, atomic_load(&other), NULL);
	}
	taken = false;
	sonde_cpu_forget_threads();
}

void sonde_cpu_forget_threads(void)
{
	atomic_store(&threads, NULL);
}

void sonde_cpu_seed(sonde_thread *thread, uint64_t seed)
{
	thread->cpu->thinning.random.state = seed;
}

void sonde_cpu_prepare_thread(pid_t thread_id)
{
	stack_t stack;
	sigset_t ours;

	/* Threaded servers start their workers with every signal blocked. A command's mask is its caller's choice. */
	sigemptyset(&ours);
	sigaddset(&ours, SONDE_SIGNAL);
	if (!sonde_vm_is_command_line() || thread_id != getpid()) {
		pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
	}

	/* Go's runtime, for one, has set a stack already. Others' handlers may use ours, hence its size. */
	if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE) || signal_stack) {
		return;
	}
	void *memory = mmap(NULL, SIGNAL_STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory != MAP_FAILED) {
		signal_stack = memory;
		sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = SIGNAL_STACK_SIZE}, NULL);
	}
}

void sonde_cpu_release_thread(void)
{
	stack_t stack;

	/* Whoever has replaced it may put it back later, so then it stays. */
	if (signal_stack && sigaltstack(NULL, &stack) == 0 && stack.ss_sp == signal_stack &&
		sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0) {
		munmap(signal_stack, SIGNAL_STACK_SIZE);
	}
	signal_stack = NULL;
}

/* The kernel looks at a CPU timer only at its ticks. On the exact clock, the first tick after a pause is less likely to
 * find it expired than a later one, so the start of every burst of work would lose to its end. */
bool sonde_cpu_set_timer(sonde_thread *thread, int64_t period, double phase)
{
	struct cpu_timer *timer = &thread->cpu->timer;
	clockid_t clock = sonde_tick_clock(thread->feed.cpu_clock);

	if (period == 0) {
		if (timer->exists) {
			timer_delete(timer->id);
		}
		timer->exists = false;
		return true;
	}
#ifdef SONDE_STRESS
	/* A test build: stop the thread anywhere, as often as the handler allows. */
	clock = CLOCK_MONOTONIC;
	period = SONDE_MS;
#endif
	if (!timer->exists) {
		struct sigevent event = {
			.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SONDE_SIGNAL, .sigev_value.sival_ptr = thread};
		event.sigev_notify_thread_id = thread->feed.tid;
		/* gVisor has answered with a positive number for success. */
		timer->exists = timer_create(clock, &event, &timer->id) >= 0;
	}
	timer->remaining =
		(struct itimerspec){sonde_timespec(period), sonde_timespec(1 + (int64_t) ((double) period * phase))};
	return timer->exists && (timer->paused || timer_settime(timer->id, 0, &timer->remaining, NULL) == 0);
}

void sonde_cpu_pause_timer(sonde_thread *thread, bool paused)
{
	struct cpu_timer *timer = &thread->cpu->timer;

	if (timer->exists && paused && !timer->paused) {
		timer_settime(timer->id, 0, &(struct itimerspec){0}, &timer->remaining);
		timer->remaining.it_value.tv_nsec |= 1; /* zero would leave it off */
	} else if (timer->exists && !paused && timer->paused) {
		timer_settime(timer->id, 0, &timer->remaining, NULL);
	}
	timer->paused = paused;
}
