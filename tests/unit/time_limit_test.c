/* Against a model of the kernel's timer, in which PHP can be made to act between any two calls. */
#include "recording/time_limit.h"
#include "unit.h"

#include <sys/time.h>

#define TICK (4 * SONDE_MS)

static struct kernel {
	int64_t left, interval; /* of ITIMER_PROF */
	int64_t added; /* to each value that is set */
	int64_t our_cpu;
	int calls;
	int php_acts_at; /* before this call, PHP sets its timer */
	int64_t php_sets;
} kernel;

static struct timeval timeval_of(int64_t time)
{
	return (struct timeval){time / SONDE_SECOND, time % SONDE_SECOND / SONDE_US};
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
	*now = sonde_timespec(kernel.our_cpu);
	return 0;
}

int getitimer(__itimer_which_t which, struct itimerval *found)
{
	assert_int_equal(which, ITIMER_PROF);
	if (++kernel.calls == kernel.php_acts_at) {
		kernel.left = kernel.php_sets;
	}
	*found = (struct itimerval){timeval_of(kernel.interval), timeval_of(kernel.left)};
	return 0;
}

int setitimer(__itimer_which_t which, const struct itimerval *wanted, struct itimerval *found)
{
	getitimer(which, found);
	kernel.left = wanted->it_value.tv_sec * SONDE_SECOND + wanted->it_value.tv_usec * SONDE_US;
	kernel.left += kernel.left ? kernel.added : 0;
	return 0;
}

static void use_cpu(int64_t time, int64_t *refunded)
{
	kernel.our_cpu += time;
	kernel.left -= kernel.left ? time : 0;
	sonde_time_limit_refund(refunded);
}

static void the_timer_neither_gains_nor_loses(void **state)
{
	for (int64_t added = 0; added <= TICK; added += TICK) {
		int64_t refunded = 0;
		kernel = (struct kernel){.left = SONDE_SECOND, .added = added};
		for (int i = 0; i < 10000; i++) {
			use_cpu(i % 3 * TICK, &refunded);
			assert_in_range(kernel.left, SONDE_SECOND, SONDE_SECOND + added);
		}
	}
}

static void time_from_before_the_limit_is_not_added_to_it(void **state)
{
	int64_t refunded = 0;

	kernel = (struct kernel){0};
	use_cpu(SONDE_SECOND, &refunded);
	assert_int_equal(kernel.left, 0);
	kernel.left = SONDE_SECOND;
	use_cpu(TICK, &refunded);
	assert_int_equal(kernel.left, SONDE_SECOND);
}

static void what_php_sets_meanwhile_stands(void **state)
{
	const int64_t values[] = {0, SONDE_SECOND, 30 * SONDE_SECOND}, starts[] = {2 * TICK, 5 * SONDE_SECOND};

	for (size_t i = 0; i < SONDE_COUNT(values) * SONDE_COUNT(starts); i++) {
		for (int call = 1; call <= 3; call++) {
			int64_t refunded = 0, value = values[i / 2];
			kernel = (struct kernel){.left = starts[i % 2], .added = TICK, .php_acts_at = call, .php_sets = value};
			use_cpu(TICK, &refunded);
			assert_in_range(kernel.left, value, value ? value + 2 * TICK : 0);
		}
	}
}

static void a_timer_that_repeats_is_left_alone(void **state)
{
	int64_t refunded = 0;

	kernel = (struct kernel){.left = SONDE_SECOND, .interval = SONDE_SECOND};
	use_cpu(TICK, &refunded);
	assert_int_equal(kernel.left, SONDE_SECOND - TICK);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_timer_neither_gains_nor_loses),
		cmocka_unit_test(time_from_before_the_limit_is_not_added_to_it),
		cmocka_unit_test(what_php_sets_meanwhile_stands),
		cmocka_unit_test(a_timer_that_repeats_is_left_alone),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
