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
	int php_cancels_at, php_sets_at; /* before these calls, as set_time_limit() does */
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
	if (++kernel.calls == kernel.php_cancels_at) {
		kernel.left = kernel.interval = 0;
	}
	if (kernel.calls == kernel.php_sets_at && kernel.php_sets) {
		kernel.left = kernel.php_sets;
		kernel.interval = 0;
	}
	*found = (struct itimerval){timeval_of(kernel.interval), timeval_of(kernel.left)};
	return 0;
}

int setitimer(__itimer_which_t which, const struct itimerval *wanted, struct itimerval *found)
{
	getitimer(which, found);
	kernel.left = wanted->it_value.tv_sec * SONDE_SECOND + wanted->it_value.tv_usec * SONDE_US;
	kernel.left += kernel.left ? kernel.added : 0;
	kernel.interval = wanted->it_interval.tv_sec * SONDE_SECOND;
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

static void set_time_limit_in_a_refund(int64_t before, int64_t after, int cancels_at, int sets_at)
{
	int64_t refunded = 0;

	kernel = (struct kernel){
		.left = before, .added = TICK, .php_cancels_at = cancels_at, .php_sets_at = sets_at, .php_sets = after};
	use_cpu(TICK, &refunded);
	while (kernel.calls < sets_at) {
		getitimer(ITIMER_PROF, &(struct itimerval){0});
	}
	assert_in_range(kernel.left, after, after ? after + 2 * TICK : 0);
}

static void what_php_sets_meanwhile_stands(void **state)
{
	const int64_t limits[] = {0, 2 * TICK, SONDE_SECOND, 30 * SONDE_SECOND};

	for (size_t i = 0; i < SONDE_COUNT(limits) * SONDE_COUNT(limits); i++) {
		for (int cancels_at = 1; cancels_at <= 4; cancels_at++) {
			for (int sets_at = cancels_at; sets_at <= 5; sets_at++) {
				set_time_limit_in_a_refund(limits[i / 4], limits[i % 4], cancels_at, sets_at);
			}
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
