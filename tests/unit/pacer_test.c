#include "probes/pacer.h"
#include "unit.h"

#define RATE 100
#define EPOCH (500 * SONDE_MS)

static sonde_pacer pacer;
static int64_t now;

static int start(void **state)
{
	pacer = (sonde_pacer){0};
	now = 0;
	return 0;
}

/* A load that would give `wanted` samples a second at the least interval. Returns how many it gets. */
static int64_t load(int seconds, double wanted, uint32_t rate, int64_t effort)
{
	int64_t samples = 0;
	double left = 0;

	for (int epoch = 0; epoch < 2 * seconds; epoch++) {
		now += EPOCH;
		sonde_pacer_refill(&pacer, pacer.epoch + 1, rate, SONDE_MAX(rate, SONDE_PACER_RUN), now);
		for (left += wanted / 2; left >= (double) (1ULL << pacer.shift); samples++) {
			left -= (double) (1ULL << pacer.shift);
			sonde_pacer_spend(&pacer, sonde_pacer_price(effort, 0, rate, 4), false);
		}
	}
	return samples;
}

static void a_load_within_the_rate_is_seen_whole(void **state)
{
	assert_int_equal(load(100, 90, RATE, 0), 9000);
}

static void a_flood_is_held_to_the_rate(void **state)
{
	load(10, 1e6, RATE, 0);
	assert_in_range(load(1000, 1e6, RATE, 0), 990 * RATE, 1010 * RATE);
}

static void the_interval_returns_after_a_flood(void **state)
{
	load(10, 1e6, RATE, 0);
	assert_true(pacer.shift > 10);
	load(40, 0, RATE, 0);
	assert_int_equal(pacer.shift, 0);
}

static void a_long_pause_saves_up_no_more_than_a_burst(void **state)
{
	load(1, 0, RATE, 0);
	now += SONDE_SECOND * 86400 * 365;
	assert_in_range(load(1, 500, RATE, 0), SONDE_PACER_RUN, 499);
}

static void costly_samples_take_a_bounded_share_of_the_time(void **state)
{
	static const uint32_t rates[] = {RATE, 10000, 200000};

	for (size_t i = 0; i < SONDE_COUNT(rates); i++) {
		for (int64_t effort = SONDE_PACER_EFFORT; effort < 10 * SONDE_MS; effort *= 3) {
			start(NULL);
			load(100, 1e6, rates[i], effort);
			int64_t spent = load(100, 1e6, rates[i], effort) * effort;
			assert_in_range(spent, 1, (rates[i] == RATE && effort < SONDE_MS ? 1 : 30) * SONDE_SECOND);
		}
	}
}

static void a_writer_that_falls_behind_widens_the_interval_at_any_price(void **state)
{
	for (int64_t price = 1; price <= 16; price++) {
		pacer = (sonde_pacer){.credit = 100001};
		for (int i = 0; i < 64; i++) {
			sonde_pacer_spend(&pacer, price, true);
		}
		assert_int_equal(pacer.shift, price);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_load_within_the_rate_is_seen_whole, start),
		cmocka_unit_test_setup(a_flood_is_held_to_the_rate, start),
		cmocka_unit_test_setup(the_interval_returns_after_a_flood, start),
		cmocka_unit_test_setup(a_long_pause_saves_up_no_more_than_a_burst, start),
		cmocka_unit_test_setup(costly_samples_take_a_bounded_share_of_the_time, start),
		cmocka_unit_test_setup(a_writer_that_falls_behind_widens_the_interval_at_any_price, start),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
