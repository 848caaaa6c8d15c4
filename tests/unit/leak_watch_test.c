#include "probes/leak_watch.h"
#include "recording/random.h"
#include "unit.h"

#define MIB ((size_t) 1 << 20)

static sonde_leak_watch watch;
static size_t copies[16], count;

static int start(void **state)
{
	watch = (sonde_leak_watch){0};
	count = 0;
	return 0;
}

static void job(size_t used, uint32_t files)
{
	if (sonde_leak_watch_add(&watch, used, files)) {
		copies[count++] = used;
	}
}

static void a_leak_is_copied_once_it_is_marked_and_as_the_heap_doubles(void **state)
{
	for (size_t used = 10 * MIB; used <= 100 * MIB; used += 1024) {
		job(used, 200);
	}
	assert_int_equal(count, 3);
	assert_int_equal(copies[0], 14 * MIB);
	assert_int_equal(copies[1], 28 * MIB);
	assert_int_equal(copies[2], 56 * MIB);
}

static void a_large_heap_must_grow_by_a_quarter(void **state)
{
	for (size_t used = 400 * MIB; used <= 600 * MIB; used += MIB) {
		job(used, 200);
	}
	assert_int_equal(count, 1);
	assert_int_equal(copies[0], 500 * MIB);
}

static void a_leak_shows_through_what_jobs_leave_for_the_next(void **state)
{
	sonde_random random = {1};

	for (size_t kept = 10 * MIB; kept <= 40 * MIB; kept += 1024) {
		job(kept + sonde_random_next(&random) % (6 * MIB), 200);
	}
	assert_in_range(count, 1, 2);
	assert_in_range(copies[0], 14 * MIB, 30 * MIB);
}

static void loading_code_is_no_leak(void **state)
{
	for (uint32_t files = 1; files < 500; files++) {
		job(files * MIB / 4, files);
		job(files * MIB / 4, files);
	}
	assert_int_equal(count, 0);
}

static void a_few_large_steps_are_no_leak(void **state)
{
	for (size_t i = 0; i < 5000; i++) {
		job((1 + i / 1000) * 20 * MIB, 200);
	}
	assert_int_equal(count, 0);
}

static void jobs_of_any_size_are_no_leak(void **state)
{
	sonde_random random = {2};

	for (size_t i = 0; i < 1000000; i++) {
		job(5 * MIB + (size_t) (sonde_random_exponential(&random) * 8 * MIB), 200);
	}
	assert_int_equal(count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_leak_is_copied_once_it_is_marked_and_as_the_heap_doubles, start),
		cmocka_unit_test_setup(a_large_heap_must_grow_by_a_quarter, start),
		cmocka_unit_test_setup(a_leak_shows_through_what_jobs_leave_for_the_next, start),
		cmocka_unit_test_setup(loading_code_is_no_leak, start),
		cmocka_unit_test_setup(a_few_large_steps_are_no_leak, start),
		cmocka_unit_test_setup(jobs_of_any_size_are_no_leak, start),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
