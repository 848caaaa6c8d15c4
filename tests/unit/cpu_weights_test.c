/* The signal's handler and timer, the sampler's schedule, the interrupt's weights and the time account together, under
 * a model of the kernel's tick. Seeded, and with so many samples that a bias of two points stands out. */
#include "probes/pacer.h"
#include "recording/writer.h"
#include "simulated_thread.h"

#include <signal.h>

#define TICK (4 * SONDE_MS)
#define FLUSH_GAP (500 * SONDE_MS)
#define POINTS 2

/* What cpu.c takes from the headers that need PHP's. */
#define SONDE_THREAD_H
#define SONDE_RATE_H
#define SONDE_THREAD_LOCAL
#define SONDE_STATE_AT(name) 0
#define SONDE_EACH_THREAD(name, writer) for (sonde_thread * (name) = &php; (name); (name) = NULL)
#define sonde_rate_period() simulation.output.period
#define sonde_thread_stamp(thread) ((sonde_stamp){machine.now, simulation.requests})
#define sonde_thread_back_off(thread, channel, cpu) pay_for_walk((thread)->walk_cost[(channel)->place])
#define sonde_walk(...) (void) 0
#define sonde_names_resolve(...) (void) 0
#define sonde_vm_is_command_line() true
#define sonde_vm_was_in_sonde(context) false
#define sonde_channel_send_time(channel, kind, message, labels) post_message(kind, (channel)->place, *(message))

typedef struct {
	int place;
} sonde_channel;

typedef struct {
	sonde_feed feed;
	pthread_t owner;
	_Atomic int64_t backoff_until;
	_Atomic uint64_t operation;
	int64_t walk_cost[PLACES];
	int64_t spacing; /* 0 at a fixed rate */
	struct sonde_cpu_state *cpu;
	sonde_channel channels[SONDE_SOURCES];
} sonde_thread;

typedef size_t sonde_state_layout;

static sonde_thread php;
static struct {
	_Atomic bool adaptive;
} sonde_rate = {true};

static void pay_for_walk(int64_t cost)
{
	SONDE_STORE(php.backoff_until, machine.now + sonde_pacer_backoff(cost));
	if (php.spacing * cost > simulation.output.period) {
		sonde_feed_slow_down(&php.feed, php.spacing * cost, machine.now);
	}
}

#include "probes/cpu.c" /* NOLINT(bugprone-suspicious-include) */

static struct {
	sonde_random random;
	int64_t ticked; /* the clock that counts the ticks which found the thread running */
	clockid_t clock;
	int64_t expiry, interval; /* the timer's */
	int64_t next_look, weighed; /* the sampler's, when it takes the CPU samples */
	int64_t truth[PLACES];
	sonde_schedule schedule; /* the sampler's, when it looks for waits */
	int64_t next_tick;
	int64_t slept[PLACES];
} model;

static int64_t timer_clock(void)
{
	/* CPUCLOCK_SCHED in the kernel's posix-timers.h. */
	return (model.clock & 3) == 2 ? machine.cpu : model.ticked;
}

int timer_create(clockid_t clock, struct sigevent *event, timer_t *id)
{
	model.clock = clock;
	return 0;
}

int timer_settime(timer_t id, int flags, const struct itimerspec *value, struct itimerspec *old)
{
	model.interval = value->it_interval.tv_sec * SONDE_SECOND + value->it_interval.tv_nsec;
	model.expiry = timer_clock() + value->it_value.tv_sec * SONDE_SECOND + value->it_value.tv_nsec;
	return 0;
}

static void start(int64_t period, bool by_signal)
{
	static sonde_writer writer;
	static sonde_cpu_state cpu;

	memset(&php, 0, sizeof(php));
	php.cpu = memset(&cpu, 0, sizeof(cpu));
	memset(&model, 0, sizeof(model));
	simulate(&php.feed, period);
	model.random.state = 1;
	model.next_look = by_signal ? INT64_MAX : machine.now + period;
	model.next_tick = INT64_MAX;
	php.owner = pthread_self();
	SONDE_STORE(php.feed.state, SONDE_FEED_LIVE);
	assert_true(sonde_cpu_take_signal(&writer) && sonde_cpu_set_timer(&php, by_signal ? period : 0, 0.5));
}

static void deliver_signal(int place)
{
	if (model.interval && timer_clock() >= model.expiry) {
		siginfo_t info;
		memset(&info, 0, sizeof(info));
		info.si_code = SI_TIMER;
		info.si_value.sival_ptr = &php;
		info.si_overrun = (int) ((timer_clock() - model.expiry) / model.interval);
		model.expiry += (1 + info.si_overrun) * model.interval;
		php.channels[SONDE_FROM_SIGNAL].place = place;
		on_signal(SONDE_SIGNAL, &info, NULL);
	}
}

typedef enum {
	ASLEEP,
	IN_PHP,
	IN_KERNEL
} activity;

static void schedule_tick(void)
{
	int64_t until = SONDE_LOAD(php.feed.request) ? SONDE_LOAD(php.feed.coarse_until) : SONDE_FOREVER;
	sonde_need need = {simulation.output.period, SONDE_LOAD(php.feed.stride), until};

	model.next_tick = SONDE_MAX(sonde_schedule_next(&model.schedule, machine.now, need), machine.now + 1);
}

static void spend(activity doing, int place, int64_t duration)
{
	for (int64_t end = machine.now + duration; machine.now < end;) {
		int64_t next =
			SONDE_MIN(SONDE_MIN(end, SONDE_MIN(model.next_look, model.next_tick)), (machine.now / TICK + 1) * TICK);
		machine.cpu += doing == ASLEEP ? 0 : next - machine.now;
		machine.now = next;
		if (next % TICK == 0 && doing != ASLEEP) {
			model.ticked += TICK;
		}
		if (next % TICK == 0 && doing == IN_PHP) {
			deliver_signal(place);
		}
		if (next == model.next_look) {
			int64_t period = simulation.output.period;
			if (doing != ASLEEP) {
				post(SONDE_SAMPLE_CPU, place, sonde_time_account_weigh(&model.weighed, cpu_in_requests(), period));
			}
			model.next_look += (int64_t) ((double) period * (0.5 + sonde_random_unit(&model.random)));
		}
		if (next == model.next_tick) {
			int64_t weight = sonde_schedule_tick(&model.schedule, next);
			if (doing == ASLEEP && SONDE_LOAD(php.feed.request)) {
				post(SONDE_SAMPLE_SLEEP, place, weight);
			}
			schedule_tick();
		}
		if (next % FLUSH_GAP == 0) {
			flush(SONDE_DRAIN_ROUTINE);
		}
	}
	if (doing == IN_KERNEL) {
		deliver_signal(place);
	}
	model.truth[place] += doing == ASLEEP ? 0 : duration;
	model.slept[place] += doing == ASLEEP && SONDE_LOAD(php.feed.request) ? duration : 0;
}

static void pause_about(int64_t mean)
{
	spend(ASLEEP, UNSAMPLED, (int64_t) ((double) mean * 2 * sonde_random_unit(&model.random)));
}

static void assert_true_shares(void)
{
	flush(SONDE_DRAIN_LAST);
	double whole = (double) cpu_in_requests();
	assert_float_equal(100, 100 * (double) total(SONDE_SAMPLE_CPU) / whole, 0.01);
	for (int place = 0; place < PLACES; place++) {
		double truth = 100 * (double) model.truth[place] / whole;
		assert_float_equal(truth, 100 * (double) charged(SONDE_SAMPLE_CPU, place) / whole, POINTS);
	}
}

/* `rhythm` is from start to start, or 0 for pauses of random length. */
static void run_bursts(int64_t length, int64_t rhythm)
{
	begin_request();
	for (int i = 0; i < 100000; i++) {
		spend(IN_PHP, FIRST, length / 2);
		spend(IN_PHP, SECOND, length / 2);
		if (rhythm) {
			spend(ASLEEP, UNSAMPLED, rhythm - length);
		} else {
			pause_about(TICK);
		}
	}
	assert_true_shares();
}

static void the_start_of_a_burst_counts_as_much_as_its_end_by_signal(void **state)
{
	for (int64_t period = TICK; period <= 10 * SONDE_MS; period += 6 * SONDE_MS) {
		start(period, true);
		run_bursts(3 * SONDE_MS, 0);
	}
}

static void the_start_of_a_burst_counts_as_much_as_its_end_by_interrupt(void **state)
{
	start(SONDE_MS, false);
	run_bursts(SONDE_MS, 0);
}

static void bursts_almost_in_step_with_the_tick_are_sampled_evenly(void **state)
{
	start(10 * SONDE_MS, true);
	run_bursts(SONDE_MS, TICK + TICK / 40 + 7);
}

static void run_request(int place, int64_t length)
{
	begin_request();
	spend(IN_PHP, place, length);
	end_request();
	flush(SONDE_DRAIN_ALL);
	pause_about(TICK);
}

static void short_requests_get_their_share_when_each_is_flushed_alone(void **state)
{
	static const int64_t longs[] = {15, 80}, shorts[] = {5, 20};

	for (size_t mix = 0; mix < SONDE_COUNT(longs); mix++) {
		start(10 * SONDE_MS, true);
		for (int i = 0; i < 10000; i++) {
			run_request(FIRST, longs[mix] * SONDE_MS);
			for (int j = 0; j < shorts[mix]; j++) {
				run_request(SECOND, SONDE_MS);
			}
		}
		assert_true_shares();
	}
}

static void work_between_requests_is_not_charged_to_their_start(void **state)
{
	start(TICK, true);
	for (int i = 0; i < 30000; i++) {
		begin_request();
		spend(IN_PHP, FIRST, 3 * SONDE_MS);
		spend(IN_PHP, SECOND, 3 * SONDE_MS);
		end_request();
		spend(IN_PHP, THIRD, 5 * SONDE_MS);
		pause_about(TICK);
	}
	model.truth[THIRD] = 0;
	assert_true_shares();
}

static void long_system_calls_get_their_time(void **state)
{
	start(10 * SONDE_MS, true);
	begin_request();
	for (int i = 0; i < 2000; i++) {
		spend(IN_PHP, FIRST, 200 * SONDE_MS);
		spend(IN_KERNEL, SECOND, 300 * SONDE_MS);
		pause_about(50 * SONDE_MS);
	}
	assert_true_shares();
}

static void code_whose_stack_is_costly_to_read_keeps_its_time(void **state)
{
	/* In the last, the rate has time to come back between two spells of the deep code. */
	static const int64_t spacings[] = {0, 30, 30}, spells[] = {30, 30, 1000};

	for (size_t mix = 0; mix < SONDE_COUNT(spells); mix++) {
		start(10 * SONDE_MS, true);
		php.walk_cost[FIRST] = 3 * SONDE_MS / 2;
		php.spacing = spacings[mix];
		begin_request();
		for (int64_t spell = spells[mix] * SONDE_MS; machine.cpu < 1200 * SONDE_SECOND;) {
			spend(IN_PHP, FIRST, spell);
			spend(IN_PHP, SECOND, (int64_t) ((double) spell * 2 * (1 + sonde_random_unit(&model.random))));
		}
		assert_true_shares();
	}
}

static void costly_stacks_never_shorten_a_stride_and_outlast_their_request(void **state)
{
	sonde_feed feed = {0};
	int64_t now = SONDE_SECOND;

	sonde_feed_enter_request(&feed, &(sonde_request_message){.stamp = {now, 1}}, 0, now, 50 * SONDE_MS);
	sonde_feed_slow_down(&feed, 20 * SONDE_MS, now);
	sonde_feed_slow_down(&feed, 12 * SONDE_MS, now);
	assert_int_equal(sonde_feed_stride(&feed, now).length, 50 * SONDE_MS);
	assert_int_equal(sonde_feed_stride(&feed, now + SONDE_COARSE_SPAN).length, 20 * SONDE_MS);
	now += SONDE_SECOND;
	sonde_feed_enter_request(&feed, &(sonde_request_message){.stamp = {now, 2}}, 0, now, 0);
	assert_int_equal(sonde_feed_stride(&feed, now).length, 20 * SONDE_MS);
	assert_int_equal(sonde_feed_stride(&feed, now + 2 * SONDE_SECOND).length, 0);
}

static void start_busy(int64_t stride)
{
	start(10 * SONDE_MS, true);
	simulation.stride = stride;
	schedule_tick();
}

/* Computes, and sleeps for `asleep` of the time, in turns of some milliseconds. */
static void work(int place, int64_t length, double asleep)
{
	for (int64_t turn; length > 0; length -= turn) {
		turn = SONDE_MIN(length, (int64_t) (20 * SONDE_MS * sonde_random_unit(&model.random)) + 1);
		spend(sonde_random_unit(&model.random) < asleep ? ASLEEP : IN_PHP, place, turn);
	}
}

static void serve(int place, int64_t length, double asleep)
{
	begin_request();
	work(place, length, asleep);
	end_request();
	pause_about(SONDE_MS);
}

/* Of each kind by itself, which is stricter than of wall time. */
static void assert_true_shares_of_both(void)
{
	sonde_times clocks = sonde_feed_times(&php.feed);

	flush(SONDE_DRAIN_LAST);
	assert_in_range(total(SONDE_SAMPLE_CPU), clocks.cpu - SONDE_MS, clocks.cpu + FLUSH_GAP);
	assert_in_range(
		total(SONDE_SAMPLE_SLEEP) + total(SONDE_SAMPLE_QUEUE), clocks.wait - SONDE_MS, clocks.wait + FLUSH_GAP);
	for (int place = 0; place < PLACES; place++) {
		assert_float_equal(100 * (double) model.truth[place] / (double) clocks.cpu,
			100 * (double) charged(SONDE_SAMPLE_CPU, place) / (double) clocks.cpu, 1);
		assert_float_equal(100 * (double) model.slept[place] / (double) clocks.wait,
			100 * (double) charged(SONDE_SAMPLE_SLEEP, place) / (double) clocks.wait, 1);
	}
}

static void short_and_slow_requests_keep_their_shares_under_load(void **state)
{
	static const struct {
		int64_t stride, slow_ms;
		int shorts;
		double short_asleep, slow_asleep;
	} mixes[] = {{SONDE_STRIDE_MAX, 400, 10, 0.2, 0.5}, {SONDE_STRIDE_MAX, 1200, 100, 0.05, 0.3},
		{SONDE_STRIDE_MAX, 300, 2, 0.6, 0.1}, {25 * SONDE_MS, 400, 30, 0.1, 0.9}};

	for (size_t mix = 0; mix < SONDE_COUNT(mixes); mix++) {
		start_busy(mixes[mix].stride);
		while (machine.now < 20000 * SONDE_SECOND) {
			serve(FIRST, mixes[mix].slow_ms * SONDE_MS, mixes[mix].slow_asleep);
			for (int i = 0; i < mixes[mix].shorts; i++) {
				serve(SECOND, 15 * SONDE_MS, mixes[mix].short_asleep);
			}
		}
		assert_true_shares_of_both();
	}
}

static void the_parts_of_a_slow_request_count_alike_under_load(void **state)
{
	for (int64_t half = 100 * SONDE_MS; half <= 500 * SONDE_MS; half += 50 * SONDE_MS) {
		start_busy(SONDE_STRIDE_MAX);
		while (machine.now < 10000 * SONDE_SECOND) {
			begin_request();
			work(FIRST, half, 0.3);
			work(SECOND, half, 0.3);
			end_request();
			serve(THIRD, 20 * SONDE_MS, 0.3);
		}
		assert_true_shares_of_both();
	}
}

static void a_request_of_a_second_has_seventy_samples_and_short_ones_few(void **state)
{
	for (int tenths = 0; tenths <= 10; tenths += 5) {
		start_busy(SONDE_STRIDE_MAX);
		for (int round = 0; round < 200; round++) {
			simulation.written = 0;
			for (int i = 0; i < 100; i++) {
				serve(SECOND, 20 * SONDE_MS, tenths / 10.0);
			}
			flush(SONDE_DRAIN_ROUTINE);
			assert_in_range(simulation.written, 20, 60);
			simulation.written = 0;
			serve(FIRST, SONDE_SECOND, tenths / 10.0);
			flush(SONDE_DRAIN_ROUTINE);
			assert_in_range(simulation.written, 70, 110);
		}
	}
}

static void requests_in_step_with_the_stride_are_sampled_evenly(void **state)
{
	start_busy(40 * SONDE_MS);
	for (int i = 0; i < 50000; i++) {
		begin_request();
		spend(IN_PHP, FIRST, 20 * SONDE_MS);
		spend(IN_PHP, SECOND, 20 * SONDE_MS);
		spend(ASLEEP, FIRST, 20 * SONDE_MS);
		spend(ASLEEP, SECOND, 20 * SONDE_MS);
		end_request();
	}
	assert_true_shares_of_both();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_start_of_a_burst_counts_as_much_as_its_end_by_signal),
		cmocka_unit_test(the_start_of_a_burst_counts_as_much_as_its_end_by_interrupt),
		cmocka_unit_test(bursts_almost_in_step_with_the_tick_are_sampled_evenly),
		cmocka_unit_test(short_requests_get_their_share_when_each_is_flushed_alone),
		cmocka_unit_test(work_between_requests_is_not_charged_to_their_start),
		cmocka_unit_test(long_system_calls_get_their_time),
		cmocka_unit_test(code_whose_stack_is_costly_to_read_keeps_its_time),
		cmocka_unit_test(costly_stacks_never_shorten_a_stride_and_outlast_their_request),
		cmocka_unit_test(short_and_slow_requests_keep_their_shares_under_load),
		cmocka_unit_test(the_parts_of_a_slow_request_count_alike_under_load),
		cmocka_unit_test(a_request_of_a_second_has_seventy_samples_and_short_ones_few),
		cmocka_unit_test(requests_in_step_with_the_stride_are_sampled_evenly),
	};
	sonde_arena_open();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
