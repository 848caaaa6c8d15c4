#include "recording/gaps.h"
#include "unit.h"

static bool covers(const sonde_gaps *gaps, sonde_gap_cause cause, int64_t time)
{
	for (size_t i = 0; i < gaps->count; i++) {
		if (gaps->items[i].cause == cause && gaps->items[i].from <= time && time <= gaps->items[i].until) {
			return true;
		}
	}
	return false;
}

static void gaps_join_where_they_touch_and_share_a_cause(void **state)
{
	sonde_gaps gaps = {0};

	sonde_gaps_add(&gaps, (sonde_gap){SONDE_GAP_SIZE, 10, 20, 100});
	sonde_gaps_add(&gaps, (sonde_gap){SONDE_GAP_SIZE, 30, 40, 101});
	sonde_gaps_add(&gaps, (sonde_gap){SONDE_GAP_AGE, 15, 35, 102});
	assert_false(covers(&gaps, SONDE_GAP_SIZE, 25));
	sonde_gaps_add(&gaps, (sonde_gap){SONDE_GAP_SIZE, 20, 30, 103});
	assert_int_equal(gaps.count, 2);
	assert_memory_equal(&gaps.items[1], (&(sonde_gap){SONDE_GAP_SIZE, 10, 40, 103}), sizeof(sonde_gap));
}

static void a_full_list_forgets_no_loss_and_stays_exact_for_the_latest(void **state)
{
	sonde_gaps gaps = {0};

	for (int64_t time = 0; time < 10000; time += 10) {
		sonde_gaps_add(&gaps, (sonde_gap){time / 10 % 2, time, time + 2, time + 5});
		assert_in_range(gaps.count, 1, SONDE_GAPS_MAX);
	}
	for (int64_t time = 0; time < 10000; time += 10) {
		assert_true(covers(&gaps, time / 10 % 2, time + 1));
		assert_false(time > 9900 && covers(&gaps, time / 10 % 2, time - 5));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gaps_join_where_they_touch_and_share_a_cause),
		cmocka_unit_test(a_full_list_forgets_no_loss_and_stays_exact_for_the_latest),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
