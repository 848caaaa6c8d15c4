#include "trigger.h"
#include "cpu.h"
#include "engine/fatal_signals.h"
#include "rate.h"
#include "recording/log.h"
#include "settings/settings.h"

#include <sys/utsname.h>

#define AUTO_HZ 100

/* Guarded by the lock. */
typedef struct sonde_trigger_state {
	bool wants_timer;
	bool blocked; /* the application has blocked the signal on this thread */
} sonde_trigger_state;

const sonde_state_layout sonde_trigger_layout = {SONDE_STATE_AT(trigger)};

/* Held only for a few system calls that cannot block. A forked child starts with a new one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sigset_t holders_mask;

static struct {
	sonde_writer *writer; /* NULL when stopped */
	sonde_background *sampler;
	sonde_random random;
	uint32_t tick_hz;
	bool kernel_is_fit;
	bool refused; /* the kernel gave no timer or handler */
	uint32_t blocked_threads;
	uint32_t boost_hz;
	int64_t period; /* of the timers, or 0 */
	sonde_mode mode;
} state;

/* What the application has chosen for this thread, which a forked child inherits. The mask itself misleads: PHP blocks
 * every signal while a handler of pcntl's runs, and unblocks them unseen. */
static SONDE_THREAD_LOCAL bool application_blocks;

/* Outlives a fork. */
static bool signals_deferred;

/* The end of the process needs the lock too, and may come in a signal handler: Apache's shuts PHP down. */
static void lock_state(void)
{
	sigset_t mask;

	sonde_fatal_signals_hold(&mask);
	pthread_mutex_lock(&lock);
	holders_mask = mask;
}

static void unlock_state(void)
{
	sigset_t mask = holders_mask;

	pthread_mutex_unlock(&lock);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* From these versions the kernel expires CPU timers on the way back to user space, so their signal cannot cut a
 * blocking call short (CONFIG_POSIX_CPU_TIMERS_TASK_WORK). */
static bool kernel_is_fit(void)
{
#if defined(__x86_64__)
	const long first = 510;
#elif defined(__aarch64__)
	const long first = 516;
#else
	const long first = LONG_MAX;
#endif
	struct utsname system;
	char *rest;

	if (uname(&system) != 0) {
		return false;
	}
	long major = strtol(system.release, &rest, 10);
	return *rest == '.' && major * 100 + strtol(rest + 1, NULL, 10) >= first;
}

static void detect_kernel(void)
{
	struct timespec tick;

	state.kernel_is_fit = kernel_is_fit();
	state.tick_hz = clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 && tick.tv_nsec >= SONDE_MS
		? (SONDE_SECOND + tick.tv_nsec / 2) / tick.tv_nsec
		: 100;
}

static const char *signal_hazard(void)
{
	if (state.refused) {
		return "the kernel refused a CPU timer";
	}
	if (state.blocked_threads > 0) {
		return "the application has blocked SIGURG";
	}
	if (!state.kernel_is_fit && sonde_settings.trigger != SONDE_TRIGGER_SIGNAL) {
		return "on this kernel a CPU timer's signal could cut a blocking call short";
	}
	return NULL;
}

static const char *interrupt_hazard(void)
{
	if (sonde_vm_interrupt_hazard()) {
		return sonde_vm_interrupt_hazard();
	}
	if (signals_deferred) {
		return "an interrupt would run pcntl's handlers before the application asks";
	}
	return sonde_settings.trigger == SONDE_TRIGGER_SIGNAL ? "sonde.trigger asks for the signal" : NULL;
}

static sonde_mode choose(void)
{
	uint32_t hz = SONDE_MAX(sonde_settings.hz ? sonde_settings.hz : AUTO_HZ, state.boost_hz);
	const char *no_signal = signal_hazard(), *no_interrupt = interrupt_hazard();
	sonde_mode mode = {"signal", "the rate is within the kernel's tick", SONDE_MIN(hz, state.tick_hz), hz, true};

	/* Only the signal comes by itself, when a long wait is over. */
	mode.adaptive = !sonde_settings.hz && !state.boost_hz;
	if (!(sonde_settings.probes & SONDE_PROBE_TIME)) {
		return (sonde_mode){"none", "the time probe is off", 0, hz, false};
	}
	if (no_signal && no_interrupt) {
		return (sonde_mode){"none", no_signal, mode.hz, hz, false};
	}
	if (!no_signal && hz <= state.tick_hz && sonde_settings.trigger != SONDE_TRIGGER_INTERRUPT) {
		return mode;
	}
	if (no_interrupt) {
		mode.reason = no_interrupt;
		return mode;
	}
	const char *reason = hz > state.tick_hz ? "the rate is above the kernel's tick" : "sonde.trigger asks for it";
	return (sonde_mode){"interrupt", no_signal ? no_signal : reason, hz, hz, true};
}

static bool set_timer(sonde_thread *thread)
{
	return sonde_cpu_set_timer(thread, state.period, sonde_random_unit(&state.random));
}

static void apply(void)
{
	sonde_mode mode = choose();
	bool by_signal = strcmp(mode.trigger, "signal") == 0, accepted = true;
	int64_t period = by_signal ? SONDE_SECOND / mode.hz : 0;

	if (by_signal) {
		accepted = sonde_cpu_take_signal(state.writer);
	}
	if (accepted && period != state.period) {
		state.period = period;
		SONDE_EACH_THREAD (thread, state.writer) {
			if (atomic_load(&thread->feed.state) == SONDE_FEED_LIVE && thread->trigger->wants_timer) {
				accepted &= set_timer(thread);
			}
		}
	}
	if (!accepted) {
		sonde_log_note(SONDE_LOG_WARNING, NULL, "cannot set a CPU timer: %m");
		state.refused = true;
		apply();
		return;
	}
	if (mode.hz && !mode.cpu_sampled) {
		/* Programs block signals for a moment all the time, which is not worth a line in their log. */
		sonde_log_level level = state.blocked_threads > 0 ? SONDE_LOG_INFO : SONDE_LOG_WARNING;
		sonde_log_note(
			level, mode.reason, "CPU time is recorded without stacks: %s, and %s", mode.reason, interrupt_hazard());
	}
	SONDE_STORE(sonde_rate.hz, mode.hz);
	SONDE_STORE(sonde_rate.budget, mode.hz_asked);
	SONDE_STORE(sonde_rate.by_interrupt, mode.cpu_sampled && !by_signal);
	SONDE_STORE(sonde_rate.boosted, state.boost_hz > 0);
	SONDE_STORE(sonde_rate.adaptive, mode.adaptive);
	if (mode.hz > state.mode.hz || mode.adaptive < state.mode.adaptive) {
		sonde_wakeup_send(&state.sampler->wakeup);
	}
	state.mode = mode;
}

void sonde_trigger_forget(void)
{
	pthread_mutex_init(&lock, NULL);
	state.writer = NULL;
	sonde_cpu_forget_threads();
}

void sonde_trigger_start(sonde_writer *writer, sonde_background *sampler)
{
	memset(&state, 0, sizeof(state));
	state.writer = writer;
	state.sampler = sampler;
	sonde_random_seed(&state.random);
	detect_kernel();
	apply();
}

void sonde_trigger_stop(void)
{
	lock_state();
	if (state.writer) {
		SONDE_EACH_THREAD (thread, state.writer) {
			sonde_cpu_set_timer(thread, 0, 0);
		}
	}
	state.writer = NULL;
	SONDE_STORE(sonde_rate.by_interrupt, false);
	sonde_cpu_return_signal();
	unlock_state();
}

static void note_mask(sonde_thread *thread, bool blocked)
{
	state.blocked_threads += blocked - thread->trigger->blocked;
	thread->trigger->blocked = blocked;
}

static bool signal_is_blocked(void)
{
	sigset_t mask;
	return pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SONDE_SIGNAL) == 1;
}

void sonde_trigger_add_thread(sonde_thread *thread, bool forked)
{
	if (!(sonde_settings.probes & SONDE_PROBE_TIME)) {
		return;
	}
	/* A forked child has its parent's signal stack, and a mask that the application may have chosen. */
	if (!forked) {
		sonde_cpu_prepare_thread(thread->feed.tid);
		application_blocks = signal_is_blocked();
	}
	sonde_cpu_seed(thread, sonde_random_next(&thread->random));
	lock_state();
	thread->trigger->wants_timer = true;
	note_mask(thread, application_blocks);
	if (state.writer && (thread->trigger->blocked || !set_timer(thread))) {
		if (!thread->trigger->blocked) {
			sonde_log_note(SONDE_LOG_WARNING, NULL, "cannot create a CPU timer: %m");
			state.refused = true;
		}
		apply();
	}
	unlock_state();
}

void sonde_trigger_remove_thread(sonde_thread *thread)
{
	lock_state();
	thread->trigger->wants_timer = false;
	note_mask(thread, false);
	sonde_cpu_set_timer(thread, 0, 0);
	unlock_state();
	sonde_cpu_release_thread();
}

bool sonde_trigger_pause(sonde_thread *thread)
{
	lock_state();
	sonde_cpu_pause_timer(thread, true);
	unlock_state();
	return signal_is_blocked();
}

void sonde_trigger_resume(sonde_thread *thread, bool was_blocked)
{
	bool blocked = signal_is_blocked();

	if (!blocked || !was_blocked) {
		application_blocks = blocked;
	}
	lock_state();
	note_mask(thread, application_blocks);
	if (state.writer) {
		apply();
	}
	sonde_cpu_pause_timer(thread, false);
	unlock_state();
}

void sonde_trigger_defer_signals(sonde_thread *thread, bool deferred)
{
	lock_state();
	bool interrupted = SONDE_LOAD(sonde_rate.by_interrupt), changed = deferred != signals_deferred;
	signals_deferred = deferred;
	if (changed && state.writer) {
		apply();
	}
	unlock_state();
	/* The sampler may be about to raise the flag once more. */
	if (deferred && interrupted) {
		atomic_thread_fence(memory_order_seq_cst);
		sonde_thread_await_sampler(thread, sonde_writer_deadline());
	}
}

sonde_mode sonde_trigger_review(uint32_t boost_hz)
{
	lock_state();
	state.boost_hz = boost_hz;
	if (state.writer) {
		apply();
	}
	sonde_mode mode = state.mode;
	unlock_state();
	return mode;
}

sonde_mode sonde_trigger_mode(void)
{
	lock_state();
	if (!state.tick_hz) {
		detect_kernel();
	}
	sonde_mode mode = choose();
	unlock_state();
	return mode;
}
