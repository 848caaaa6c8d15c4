/* Exact cases. cpu_weights_test.c has the simulations. */
#include "simulated_thread.h"

#define PERIOD (10 * SONDE_MS)
#define CPU SONDE_SAMPLE_CPU
#define SLEEP SONDE_SAMPLE_SLEEP
#define QUEUE SONDE_SAMPLE_QUEUE

/* Samples are written in microseconds. */
#define assert_ms(expected, actual) assert_float_equal(expected, (double) (actual) / SONDE_MS, 0.01)

static sonde_feed feed;

static int start(void **state)
{
	simulate(&feed, PERIOD);
	begin_request();
	return 0;
}

static void compute(double ms)
{
	machine.now += (int64_t) (ms * SONDE_MS);
	machine.cpu += (int64_t) (ms * SONDE_MS);
}

static void sleep_for(double ms)
{
	machine.now += (int64_t) (ms * SONDE_MS);
}

static void stand_in_line(double ms)
{
	machine.now += (int64_t) (ms * SONDE_MS);
	machine.run_delay += (int64_t) (ms * SONDE_MS);
}

/* So many samples of one period each, which the clocks show to be `ms` apart. */
static void sampled(sonde_sample_kind kind, int place, int count, double ms)
{
	for (int i = 0; i < count; i++) {
		(kind == CPU ? compute : kind == SLEEP ? sleep_for : stand_in_line)(ms);
		post(kind | (kind != CPU && i > 0 ? SONDE_TIME_REPEATS : 0), place, simulation.output.period);
	}
}

static void finish(void)
{
	end_request();
	flush(SONDE_DRAIN_LAST);
}

static void samples_share_the_cpu_clock_alike(void **state)
{
	sampled(CPU, FIRST, 30, 12);
	sampled(CPU, SECOND, 10, 4);
	compute(20);
	finish();
	assert_ms(315, charged(CPU, FIRST));
	assert_ms(105, charged(CPU, SECOND));
	assert_ms(0, total(SLEEP) + total(QUEUE));
}

static void samples_get_no_more_than_the_clock_had_reached_at_the_last(void **state)
{
	sampled(CPU, FIRST, 20, 8);
	compute(200);
	flush(SONDE_DRAIN_ROUTINE);
	assert_ms(160, total(CPU));
}

static void a_system_call_that_spans_a_flush_keeps_its_time(void **state)
{
	sampled(CPU, FIRST, 20, 10);
	compute(200);
	flush(SONDE_DRAIN_ROUTINE);
	compute(100);
	post(CPU, SECOND, 30 * PERIOD);
	sampled(CPU, FIRST, 5, 10);
	finish();
	assert_ms(300, charged(CPU, SECOND));
	assert_ms(250, charged(CPU, FIRST));
}

static void a_lone_sample_keeps_its_weight_and_leaves_the_reserve(void **state)
{
	sampled(CPU, FIRST, 1, 35);
	flush(SONDE_DRAIN_ALL);
	assert_ms(10, total(CPU));
	sampled(CPU, SECOND, 1, 1);
	flush(SONDE_DRAIN_ALL);
	assert_ms(10, charged(CPU, SECOND));
}

static void a_few_samples_take_their_part_of_what_is_beyond_the_reserve(void **state)
{
	sampled(CPU, FIRST, 4, 37.5);
	flush(SONDE_DRAIN_ROUTINE);
	assert_ms(40 + (150 - 40 - 30) / 4.0, total(CPU));
}

static void the_reserve_outlasts_a_long_request(void **state)
{
	sampled(CPU, FIRST, 40, 11);
	flush(SONDE_DRAIN_ROUTINE);
	assert_ms(440 - 30, total(CPU));
	sampled(CPU, SECOND, 1, 1);
	flush(SONDE_DRAIN_ROUTINE);
	assert_ms(10, charged(CPU, SECOND));
}

static void at_a_low_rate_one_sample_catches_up_with_the_clock(void **state)
{
	simulation.output.period = SONDE_SECOND;
	sampled(CPU, FIRST, 1, 1800);
	flush(SONDE_DRAIN_ROUTINE);
	assert_ms(1800 - 50, total(CPU));
}

static void what_is_left_before_a_boost_stays_out_of_it(void **state)
{
	sampled(CPU, FIRST, 1, 35);
	flush(SONDE_DRAIN_ROUTINE);
	simulation.output.period = SONDE_MS;
	sampled(CPU, SECOND, 20, 1);
	finish();
	assert_ms(35, charged(CPU, FIRST));
	assert_ms(20, charged(CPU, SECOND));
}

static void a_short_tail_goes_to_the_last_sample(void **state)
{
	sampled(CPU, FIRST, 1, 10);
	flush(SONDE_DRAIN_ROUTINE);
	compute(70);
	finish();
	assert_ms(80, charged(CPU, FIRST));
}

static void a_long_tail_is_unsampled(void **state)
{
	sampled(CPU, FIRST, 1, 10);
	compute(90);
	finish();
	assert_ms(10, charged(CPU, FIRST));
	assert_ms(90, charged(CPU, UNSAMPLED));
}

static void time_with_the_signal_blocked_is_unsampled_and_counted_once(void **state)
{
	compute(1000);
	flush(SONDE_DRAIN_ROUTINE);
	assert_ms(0, total(CPU));
	compute(500);
	flush(SONDE_DRAIN_ROUTINE);
	assert_ms(1500, charged(CPU, UNSAMPLED));
	compute(100);
	post(CPU, FIRST, 160 * PERIOD);
	sampled(CPU, SECOND, 10, 10);
	finish();
	assert_ms(100, charged(CPU, FIRST));
	assert_ms(100, charged(CPU, SECOND));
}

static void the_time_of_lost_samples_is_unsampled(void **state)
{
	sampled(CPU, FIRST, 20, 20);
	sampled(SLEEP, SECOND, 1, 300);
	SONDE_STORE(feed.counters[SONDE_DROPPED_SAMPLES], 49);
	flush(SONDE_DRAIN_ROUTINE);
	assert_ms(200, charged(CPU, FIRST));
	assert_ms(200, charged(CPU, UNSAMPLED));
	assert_ms(100, charged(SLEEP, SECOND));
	assert_ms(200, charged(SLEEP, UNSAMPLED));
}

static void without_a_trigger_cpu_time_is_unsampled_at_once(void **state)
{
	simulation.output.cpu_sampled = false;
	compute(5);
	flush(SONDE_DRAIN_ROUTINE);
	assert_ms(5, charged(CPU, UNSAMPLED));
}

static void time_between_requests_is_not_counted(void **state)
{
	sampled(CPU, FIRST, 2, 10);
	end_request();
	compute(100);
	sleep_for(100);
	stand_in_line(100);
	begin_request();
	sampled(SLEEP, SECOND, 3, 10);
	finish();
	assert_ms(20, total(CPU));
	assert_ms(30, total(SLEEP));
	assert_ms(0, total(QUEUE));
}

static void waits_are_split_by_the_kernels_run_queue_time(void **state)
{
	flush(SONDE_DRAIN_ROUTINE);
	sleep_for(0.001);
	flush(SONDE_DRAIN_ROUTINE);
	sampled(SLEEP, FIRST, 6, 12);
	sampled(SLEEP, SECOND, 2, 4);
	sampled(QUEUE, THIRD, 2, 25);
	flush(SONDE_DRAIN_ROUTINE);
	assert_ms(60, charged(SLEEP, FIRST));
	assert_ms(20, charged(SLEEP, SECOND));
	assert_ms(50, charged(QUEUE, THIRD));
}

static void run_queue_time_without_samples_follows_the_cpu_samples(void **state)
{
	sampled(CPU, FIRST, 3, 10);
	sampled(CPU, SECOND, 1, 10);
	stand_in_line(80);
	finish();
	assert_ms(60, charged(QUEUE, FIRST));
	assert_ms(20, charged(QUEUE, SECOND));
	assert_ms(0, total(SLEEP));
}

static void waiting_for_a_cpu_after_a_sleep_stays_with_the_call(void **state)
{
	sampled(SLEEP, FIRST, 1, 10);
	sampled(QUEUE, FIRST, 2, 10);
	sampled(QUEUE, SECOND, 8, 1);
	finish();
	assert_ms(20, charged(QUEUE, FIRST));
	assert_ms(8, charged(QUEUE, SECOND));
}

static void time_that_a_hypervisor_took_is_no_sleep(void **state)
{
	sampled(CPU, FIRST, 30, 10);
	sleep_for(200);
	flush(SONDE_DRAIN_ROUTINE);
	assert_ms(200 - 80, charged(QUEUE, FIRST));
	assert_ms(0, total(SLEEP));
}

static void half_the_cost_of_sleeping_goes_to_the_call_that_slept(void **state)
{
	SONDE_STORE(feed.sleep_cost, 40 * SONDE_US);
	machine.sleeps = 1000;
	sampled(CPU, FIRST, 10, 10);
	sampled(SLEEP, SECOND, 10, 10);
	finish();
	assert_ms(80, charged(CPU, FIRST));
	assert_ms(20, charged(CPU, SECOND));
}

static void begin_coarse_request(void)
{
	end_request();
	simulation.stride = 50 * SONDE_MS;
	begin_request();
}

static void coarse_samples_are_not_scaled_and_make_up_for_it_later(void **state)
{
	begin_coarse_request();
	sleep_for(20);
	post(SLEEP, FIRST, 50 * SONDE_MS);
	sampled(SLEEP, SECOND, 10, 10);
	flush(SONDE_DRAIN_ROUTINE);
	assert_ms(50, charged(SLEEP, FIRST));
	assert_ms(100, charged(SLEEP, SECOND));

	begin_coarse_request();
	sleep_for(50);
	post(SLEEP, THIRD, SONDE_STRIDE_MAX);
	flush(SONDE_DRAIN_ROUTINE);
	assert_ms((1 - 30 / 500.0) * 1000 / SONDE_HZ_LEAST, charged(SLEEP, THIRD));
}

static void a_debt_stays_out_of_the_rest_of_a_slow_request_and_ends_as_unsampled(void **state)
{
	begin_coarse_request();
	sleep_for(150);
	sampled(SLEEP, FIRST, 10, 10);
	flush(SONDE_DRAIN_ROUTINE);
	sampled(SLEEP, SECOND, 50, 10);
	finish();
	assert_ms(100, charged(SLEEP, FIRST));
	assert_ms(500, charged(SLEEP, SECOND));
	assert_ms(150, charged(SLEEP, UNSAMPLED));
}

static void wait_long(int place)
{
	sampled(SLEEP, place, 99, 10);
	sleep_for(10);
	sonde_long_wait_begin(&feed.long_wait, machine.now);
	post(SLEEP | SONDE_TIME_REPEATS | SONDE_TIME_LASTS, place, PERIOD);
}

static void a_long_wait_is_charged_as_far_as_it_was_seen(void **state)
{
	wait_long(FIRST);
	for (int flushes = 1; flushes <= 3; flushes++) {
		sleep_for(300);
		assert_true(sonde_long_wait_update(&feed.long_wait, machine.now, true));
		sleep_for(200);
		flush(SONDE_DRAIN_ROUTINE);
		assert_ms(800 + 500 * flushes, charged(SLEEP, FIRST));
		assert_int_equal(charged(SLEEP, FIRST), total(SLEEP) + total(QUEUE));
	}
	flush(SONDE_DRAIN_LAST);
	assert_ms(2500, charged(SLEEP, FIRST));
}

static void the_end_of_a_long_wait_takes_nothing_from_what_follows(void **state)
{
	wait_long(FIRST);
	sleep_for(240);
	flush(SONDE_DRAIN_ROUTINE);
	sleep_for(100);
	sonde_long_wait_end(&feed.long_wait);
	sonde_long_wait_end(&feed.long_wait);
	assert_int_equal(simulation.wakeups, 1);
	assert_false(sonde_long_wait_update(&feed.long_wait, machine.now, true));
	sampled(SLEEP, SECOND, 5, 10);
	flush(SONDE_DRAIN_ROUTINE);
	sampled(SLEEP, SECOND, 5, 10);
	finish();
	assert_ms(1340, charged(SLEEP, FIRST));
	assert_ms(100, charged(SLEEP, SECOND));
}

static void two_long_waits_stay_apart_when_the_writer_stalls(void **state)
{
	wait_long(FIRST);
	sleep_for(5000);
	sonde_long_wait_end(&feed.long_wait);
	wait_long(SECOND);
	sleep_for(1000);
	sonde_long_wait_end(&feed.long_wait);
	finish();
	assert_ms(6000, charged(SLEEP, FIRST));
	assert_ms(2000, charged(SLEEP, SECOND));
}

static void whatever_happens_the_totals_are_the_clocks(void **state)
{
	for (uint64_t seed = 1; seed <= 300; seed++) {
		sonde_random random = {seed};
		start(NULL);
		for (int step = 0; step < 200; step++) {
			uint64_t what = sonde_random_next(&random) % 16, count = sonde_random_next(&random) % 4;
			double ms = 15 * sonde_random_exponential(&random);
			if (what < 9) {
				sampled(what % 3, FIRST + (int) what / 3, (int) count, ms);
			} else if (what < 12) {
				(what == 9 ? compute : what == 10 ? sleep_for : stand_in_line)(ms * (count ? 1 : 50));
			} else if (what == 12) {
				end_request();
				compute(ms);
				stand_in_line(ms);
				begin_request();
			} else if (what == 13) {
				machine.sleeps += 100;
				SONDE_STORE(feed.sleep_cost, 30 * SONDE_US);
				SONDE_STORE(feed.counters[SONDE_DROPPED_SAMPLES], count == 0);
			} else {
				simulation.output.period = count ? PERIOD : SONDE_MS;
				flush(SONDE_DRAIN_ROUTINE);
			}
		}
		finish();
		sonde_times clocks = sonde_feed_times(&feed);
		assert_in_range(total(CPU), clocks.cpu - 50 * SONDE_US, clocks.cpu + 50 * SONDE_US);
		assert_in_range(total(SLEEP) + total(QUEUE), clocks.wait - 50 * SONDE_US, clocks.wait + 50 * SONDE_US);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(samples_share_the_cpu_clock_alike, start),
		cmocka_unit_test_setup(samples_get_no_more_than_the_clock_had_reached_at_the_last, start),
		cmocka_unit_test_setup(a_system_call_that_spans_a_flush_keeps_its_time, start),
		cmocka_unit_test_setup(a_lone_sample_keeps_its_weight_and_leaves_the_reserve, start),
		cmocka_unit_test_setup(a_few_samples_take_their_part_of_what_is_beyond_the_reserve, start),
		cmocka_unit_test_setup(the_reserve_outlasts_a_long_request, start),
		cmocka_unit_test_setup(at_a_low_rate_one_sample_catches_up_with_the_clock, start),
		cmocka_unit_test_setup(what_is_left_before_a_boost_stays_out_of_it, start),
		cmocka_unit_test_setup(a_short_tail_goes_to_the_last_sample, start),
		cmocka_unit_test_setup(a_long_tail_is_unsampled, start),
		cmocka_unit_test_setup(time_with_the_signal_blocked_is_unsampled_and_counted_once, start),
		cmocka_unit_test_setup(the_time_of_lost_samples_is_unsampled, start),
		cmocka_unit_test_setup(without_a_trigger_cpu_time_is_unsampled_at_once, start),
		cmocka_unit_test_setup(time_between_requests_is_not_counted, start),
		cmocka_unit_test_setup(waits_are_split_by_the_kernels_run_queue_time, start),
		cmocka_unit_test_setup(run_queue_time_without_samples_follows_the_cpu_samples, start),
		cmocka_unit_test_setup(waiting_for_a_cpu_after_a_sleep_stays_with_the_call, start),
		cmocka_unit_test_setup(time_that_a_hypervisor_took_is_no_sleep, start),
		cmocka_unit_test_setup(half_the_cost_of_sleeping_goes_to_the_call_that_slept, start),
		cmocka_unit_test_setup(coarse_samples_are_not_scaled_and_make_up_for_it_later, start),
		cmocka_unit_test_setup(a_debt_stays_out_of_the_rest_of_a_slow_request_and_ends_as_unsampled, start),
		cmocka_unit_test_setup(a_long_wait_is_charged_as_far_as_it_was_seen, start),
		cmocka_unit_test_setup(the_end_of_a_long_wait_takes_nothing_from_what_follows, start),
		cmocka_unit_test_setup(two_long_waits_stay_apart_when_the_writer_stalls, start),
		cmocka_unit_test_setup(whatever_happens_the_totals_are_the_clocks, start),
	};
	sonde_arena_open();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
