/* cpu_weights_test.c has the schedule together with the time account. */
#include "probes/schedule.h"
#include "unit.h"

#define PERIOD (10 * SONDE_MS)
#define STRIDE (50 * SONDE_MS)

static const sonde_need coarse = {PERIOD, STRIDE, INT64_MAX};

static void a_restart_gives_no_moment_a_second_chance(void **state)
{
	sonde_schedule schedule = {.random = {1}};
	int64_t now = SONDE_SECOND, weights = 0;

	for (int i = 0; i < 1000; i++) {
		now = sonde_schedule_next(&schedule, now, coarse);
		weights += sonde_schedule_tick(&schedule, now);
		sonde_schedule_next(&schedule, now, (sonde_need){.period = SONDE_SECOND});
		sonde_schedule_restart(&schedule, now);
	}
	assert_in_range(weights, now - SONDE_SECOND, now - SONDE_SECOND + STRIDE);
}

static void a_late_tick_weighs_its_lateness_but_not_a_stop(void **state)
{
	sonde_schedule schedule = {.random = {1}};

	sonde_schedule_next(&schedule, SONDE_SECOND, coarse);
	assert_int_equal(sonde_schedule_tick(&schedule, SONDE_SECOND + STRIDE + PERIOD), STRIDE + PERIOD);
	sonde_schedule_next(&schedule, SONDE_SECOND + STRIDE + PERIOD, coarse);
	assert_int_equal(sonde_schedule_tick(&schedule, 9 * SONDE_SECOND), 2 * STRIDE);
	assert_true(sonde_schedule_next(&schedule, 9 * SONDE_SECOND, coarse) > 9 * SONDE_SECOND);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_restart_gives_no_moment_a_second_chance),
		cmocka_unit_test(a_late_tick_weighs_its_lateness_but_not_a_stop),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
