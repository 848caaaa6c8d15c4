#include "archive/pace.h"
#include "unit.h"
#include "util/units.h"

#define SECONDS(count) ((int64_t) (count) *NS_PER_SECOND)
#define NOW SECONDS(1800000000) /* a whole hour */

static int64_t settled_pause(pace of, sonde_gap eviction)
{
	for (int pass = 0; pass < 20; pass++) {
		pace_choose(&of, &(gap_list){&eviction, eviction.evicted != 0, 1}, NOW);
	}
	return of.pause;
}

static sonde_gap evicted_after(sonde_gap_cause cause, int64_t seconds)
{
	return (sonde_gap){cause, 0, NOW - SECONDS(seconds), NOW};
}

static const pace quiet = {.inflow = 1e6, .held = 256e6}, busy = {.inflow = 21e6, .held = 256e6};

static void passes_begin_close_together(void **state)
{
	static const int64_t expected[] = {1, 2, 4, 8, 16, 32, 60, 120, 120};
	pace of = busy;

	for (size_t i = 0; i < COUNT_OF(expected); i++) {
		pace_choose(&of, &(gap_list){0}, NOW);
		assert_int_equal(of.pause, SECONDS(expected[i]));
	}
}

static void only_a_busy_spool_with_room_waits_two_minutes(void **state)
{
	assert_int_equal(settled_pause(busy, (sonde_gap){0}), SECONDS(120));
	assert_int_equal(settled_pause((pace){.inflow = 9e6, .held = 256e6}, (sonde_gap){0}), SECONDS(120));
	assert_int_equal(settled_pause(quiet, (sonde_gap){0}), SECONDS(60));
	assert_int_equal(settled_pause((pace){.inflow = 40e6, .held = 256e6}, (sonde_gap){0}), SECONDS(60));
	assert_int_equal(settled_pause((pace){SECONDS(120), quiet.inflow, quiet.held}, (sonde_gap){0}), SECONDS(60));
}

static void four_passes_fit_into_a_turnover(void **state)
{
	assert_int_equal(settled_pause(busy, evicted_after(SONDE_GAP_SIZE, 480)), SECONDS(120));
	assert_int_equal(settled_pause(busy, evicted_after(SONDE_GAP_SIZE, 479)), SECONDS(60));
	assert_int_equal(settled_pause(busy, evicted_after(SONDE_GAP_SIZE, 40)), SECONDS(10));
	assert_int_equal(settled_pause(busy, evicted_after(SONDE_GAP_SIZE, 0)), SECONDS(1));
	assert_int_equal(settled_pause(busy, evicted_after(SONDE_GAP_AGE, 40)), SECONDS(120));
}

static void long_pauses_end_just_after_a_minute(void **state)
{
	assert_int_equal(pace_time_to_next(&(pace){.pause = SECONDS(8)}, NOW + SECONDS(70)), SECONDS(8));
	assert_int_equal(pace_time_to_next(&(pace){.pause = SECONDS(60)}, NOW + SECONDS(10)), SECONDS(51));
	assert_int_equal(pace_time_to_next(&(pace){.pause = SECONDS(120)}, NOW + SECONDS(10)), SECONDS(111));
	assert_int_equal(pace_time_to_next(&(pace){.pause = SECONDS(120)}, NOW + SECONDS(70)), SECONDS(51));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(passes_begin_close_together),
		cmocka_unit_test(only_a_busy_spool_with_room_waits_two_minutes),
		cmocka_unit_test(four_passes_fit_into_a_turnover),
		cmocka_unit_test(long_pauses_end_just_after_a_minute),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
