#include "recording/random.h"
#include "unit.h"

#include <math.h>

static void the_generator_is_splitmix64(void **state)
{
	sonde_random random = {0};

	assert_int_equal(sonde_random_next(&random), 0xe220a8397b1dcdafULL);
	assert_int_equal(sonde_random_next(&random), 0x6e789e6aa1b965f4ULL);
}

static void an_exponential_gap_agrees_with_libm(void **state)
{
	sonde_random ours = {1}, twin = ours;

	for (int i = 0; i < 100000; i++) {
		assert_true(fabs(sonde_random_exponential(&ours) + log(sonde_random_unit(&twin))) < 1e-8);
	}
}

/* A sample weighs the inverse of this, so it is the relative error that counts. */
static void the_chance_of_a_sample_agrees_with_libm(void **state)
{
	for (int step = -6000; step < 1000; step++) {
		double x = exp2(step / 100.0);
		assert_true(fabs(sonde_chance_within(x) / -expm1(-x) - 1) < 1e-10);
	}
}

static void rounding_keeps_the_mean_and_whole_numbers(void **state)
{
	sonde_random random = {1};
	uint64_t sum = 0;

	for (int i = 0; i < 100000; i++) {
		sum += sonde_random_round(&random, 2.25);
		assert_int_equal(sonde_random_round(&random, 7), 7);
	}
	assert_in_range(sum, 224500, 225500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_generator_is_splitmix64),
		cmocka_unit_test(an_exponential_gap_agrees_with_libm),
		cmocka_unit_test(the_chance_of_a_sample_agrees_with_libm),
		cmocka_unit_test(rounding_keeps_the_mean_and_whole_numbers),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
