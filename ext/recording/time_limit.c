#include "time_limit.h"
#include "background.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/time.h>

/* How far the timer can be from what was last seen without anyone having set it: the program runs on, and the kernel
 * adds a tick to each value that it is given. */
#define DRIFT_MAX (25 * SONDE_MS)

static atomic_flag refunding = ATOMIC_FLAG_INIT;

static int64_t time_left(const struct itimerval *timer)
{
	return timer->it_value.tv_sec * SONDE_SECOND + timer->it_value.tv_usec * SONDE_US;
}

static bool seems_same(const struct itimerval *a, const struct itimerval *b)
{
	return !time_left(a) == !time_left(b) && llabs(time_left(a) - time_left(b)) <= DRIFT_MAX;
}

/* Returns how much of the debt is settled, which may be a tick more than all. */
static int64_t extend_timer(int64_t debt)
{
	struct itimerval expected, wanted = {0}, found;

	/* A timer that repeats is not PHP's. */
	if (getitimer(ITIMER_PROF, &expected) != 0 || !time_left(&expected) || timerisset(&expected.it_interval)) {
		return debt;
	}
	int64_t extended = time_left(&expected) + debt;
	wanted.it_value = (struct timeval){extended / SONDE_SECOND, extended % SONDE_SECOND / SONDE_US};

	/* There is no compare-and-swap, only a swap: if that shows that PHP came between, its value goes back. */
	bool undone = false;
	while (setitimer(ITIMER_PROF, &wanted, &found) == 0 && !seems_same(&found, &expected)) {
		expected = wanted;
		wanted = found;
		undone = true;
	}
	if (undone || getitimer(ITIMER_PROF, &found) != 0 || !seems_same(&found, &wanted)) {
		return debt;
	}
	return debt + SONDE_MAX(time_left(&found) - extended, 0);
}

void sonde_time_limit_refund(int64_t *refunded)
{
	clockid_t exact;

	if (pthread_getcpuclockid(pthread_self(), &exact) == 0) {
		int64_t debt = sonde_clock(sonde_tick_clock(exact)) - *refunded;
		if (debt > 0 && !atomic_flag_test_and_set(&refunding)) {
			*refunded += extend_timer(debt);
			atomic_flag_clear(&refunding);
		}
	}
}

void sonde_time_limit_forget(void)
{
	atomic_flag_clear(&refunding);
}
