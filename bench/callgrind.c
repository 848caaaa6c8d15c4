/* Linked into a build for callgrind. Time passes as it would have without callgrind, on an idle machine: it is the
 * process's CPU time, divided by the slowdown. Otherwise every call would be a slow one, and a page would see dozens of
 * flushes. */
#include "recording/base.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>

#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#else
#define CALLGRIND_START_INSTRUMENTATION abort()
#endif

#define SLOWDOWN 50 /* as in Setup.php */

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for --wrap */
int __real_nanosleep(const struct timespec *pause, struct timespec *left);
long __real_syscall(long number, ...);
void __real_sonde_operations_begin_request(void *thread);

static int64_t nanoseconds(struct timespec time)
{
	return time.tv_sec * SONDE_SECOND + time.tv_nsec;
}

static int read_slow_clock(clockid_t clock, struct timespec *time)
{
	int result = clock_gettime(clock == CLOCK_MONOTONIC ? CLOCK_PROCESS_CPUTIME_ID : clock, time);

	if (result == 0 && clock != CLOCK_REALTIME) {
		*time = sonde_timespec(nanoseconds(*time) / SLOWDOWN);
	}
	return result;
}

/* This file is linked last, so this runs after base.c has chosen a clock. */
__attribute__((constructor)) static void slow_down(void)
{
	sonde_read_clock = read_slow_clock;
}

int __wrap_nanosleep(const struct timespec *pause, struct timespec *left)
{
	struct timespec longer = sonde_timespec(nanoseconds(*pause) * SLOWDOWN);

	return __real_nanosleep(&longer, left);
}

/* With --instr-atstart=no, the requests that warm up run much faster. */
void __wrap_sonde_operations_begin_request(void *thread)
{
	static long requests;
	const char *warm_up = getenv("WARM_UP_REQUESTS");

	if (warm_up && requests++ == strtol(warm_up, NULL, 10)) {
		CALLGRIND_START_INSTRUMENTATION;
	}
	__real_sonde_operations_begin_request(thread);
}

/* For a futex that is 0, until a time of the slow clock. */
static long wait_until(void *futex, int64_t deadline)
{
	struct timespec pause = sonde_timespec(100 * SONDE_MS);
	long result;

	do {
		result = __real_syscall(SYS_futex, futex, FUTEX_WAIT_PRIVATE, 0, &pause);
	} while (result != 0 && errno == ETIMEDOUT && sonde_now() < deadline);
	return result;
}

long __wrap_syscall(long number, ...)
{
	void *arguments[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++) {
		arguments[i] = va_arg(list, void *);
	}
	va_end(list);
	if (number == SYS_futex && (int) (intptr_t) arguments[1] == FUTEX_WAIT_BITSET_PRIVATE && arguments[3]) {
		return wait_until(arguments[0], nanoseconds(*(struct timespec *) arguments[3]));
	}
	return __real_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}
/* NOLINTEND(bugprone-reserved-identifier) */
