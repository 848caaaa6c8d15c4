#include "archive/pace.h"
#include "unit.h"
#include "util/units.h"

#define SECONDS(count) ((int64_t) (count) *NS_PER_SECOND)
#define NOW SECONDS(1800000000) /* a whole hour */

static int64_t pause_after_eviction(sonde_gap_cause cause, int64_t kept_seconds, int64_t seconds_ago)
{
	sonde_gap gap = {cause, 0, NOW - SECONDS(seconds_ago + kept_seconds), NOW - SECONDS(seconds_ago)};

	return pace_choose(SECONDS(60), &(gap_list){&gap, 1, 1}, NOW);
}

static void passes_begin_close_together(void **state)
{
	static const int64_t expected[] = {1, 2, 4, 8, 16, 32, 60, 60};
	int64_t pause = 0;

	for (size_t i = 0; i < COUNT_OF(expected); i++) {
		pause = pace_choose(pause, &(gap_list){0}, NOW);
		assert_int_equal(pause, SECONDS(expected[i]));
	}
}

static void four_passes_fit_into_a_turnover(void **state)
{
	assert_int_equal(pause_after_eviction(SONDE_GAP_SIZE, 480, 0), SECONDS(60));
	assert_int_equal(pause_after_eviction(SONDE_GAP_SIZE, 40, 0), SECONDS(10));
	assert_int_equal(pause_after_eviction(SONDE_GAP_SIZE, 0, 0), SECONDS(1));
	assert_int_equal(pause_after_eviction(SONDE_GAP_SIZE, 40, 3601), SECONDS(60));
	assert_int_equal(pause_after_eviction(SONDE_GAP_AGE, 40, 0), SECONDS(60));
}

static void long_pauses_end_just_after_a_minute(void **state)
{
	assert_int_equal(pace_time_to_next(SECONDS(8), NOW + SECONDS(70)), SECONDS(8));
	assert_int_equal(pace_time_to_next(SECONDS(60), NOW + SECONDS(10)), SECONDS(51));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(passes_begin_close_together),
		cmocka_unit_test(four_passes_fit_into_a_turnover),
		cmocka_unit_test(long_pauses_end_just_after_a_minute),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
