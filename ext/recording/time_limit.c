#include "time_limit.h"
#include "base.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/time.h>

/* How far the timer can be from what was last seen without anyone having set it: the program runs on, and the kernel
 * adds a tick to each value that it is given. */
#define DRIFT_MAX (25 * SONDE_MS)

/* PHP's timer does not repeat. Repeating after this many seconds marks a value as written here. */
#define OUR_INTERVAL 1000000000

static atomic_flag refunding = ATOMIC_FLAG_INIT;

static int64_t time_left(const struct itimerval *timer)
{
	return timer->it_value.tv_sec * SONDE_SECOND + timer->it_value.tv_usec * SONDE_US;
}

static bool seems_same(const struct itimerval *a, const struct itimerval *b)
{
	return !time_left(a) == !time_left(b) && llabs(time_left(a) - time_left(b)) <= DRIFT_MAX;
}

static bool is_ours(const struct itimerval *timer)
{
	return timer->it_interval.tv_sec >= OUR_INTERVAL;
}

/* Sets the timer to `left`, and gives what it replaced in `timer`. */
static bool swap(int64_t left, struct itimerval *timer)
{
	struct itimerval ours = {{OUR_INTERVAL, 0}, {left / SONDE_SECOND, left % SONDE_SECOND / SONDE_US}};
	return setitimer(ITIMER_PROF, &ours, timer) == 0;
}

/* Returns how much of the debt is settled, which may be a tick more than all. */
static int64_t extend_timer(int64_t debt)
{
	struct itimerval seen, found;

	if (getitimer(ITIMER_PROF, &seen) != 0 || !time_left(&seen) || (timerisset(&seen.it_interval) && !is_ours(&seen))) {
		return debt;
	}
	int64_t extended = time_left(&seen) + debt;
	if (!swap(extended, &found)) {
		return debt;
	}
	/* There is no compare-and-swap. If PHP came between, its value goes back, until that replaces only our own. */
	if (!seems_same(&found, &seen)) {
		while (swap(time_left(&found), &found) && !is_ours(&found)) {
		}
		return debt;
	}
	bool stands = getitimer(ITIMER_PROF, &found) == 0 && is_ours(&found);
	return debt + (stands ? SONDE_MIN(SONDE_MAX(time_left(&found) - extended, 0), DRIFT_MAX) : 0);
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
