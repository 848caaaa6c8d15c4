/* Linked into a build for callgrind. Time passes as it would have without callgrind, on an idle machine: it is the process's
 * CPU time, divided by the slowdown. Otherwise every call would be a slow one, and a page would see dozens of flushes. */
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
#define SECOND 1000000000

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for --wrap */
int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __real_nanosleep(const struct timespec *pause, struct timespec *left);
long __real_syscall(long number, ...);
void __real_sonde_operations_begin_request(void *thread);

static int64_t nanoseconds(struct timespec time)
{
	return time.tv_sec * SECOND + time.tv_nsec;
}

static struct timespec timespec_of(uint64_t time)
{
	return (struct timespec){(time_t) (time / SECOND), (long) (time % SECOND)};
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	int result = __real_clock_gettime(clock == CLOCK_MONOTONIC ? CLOCK_PROCESS_CPUTIME_ID : clock, time);

	if (result == 0 && clock != CLOCK_REALTIME) {
		*time = timespec_of((uint64_t) nanoseconds(*time) / SLOWDOWN);
	}
	return result;
}

int __wrap_nanosleep(const struct timespec *pause, struct timespec *left)
{
	struct timespec longer = timespec_of(nanoseconds(*pause) * SLOWDOWN);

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

/* Sonde's threads wait until a time of that clock. */
long __wrap_syscall(long number, ...)
{
	void *arguments[6];
	struct timespec slow, real;
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++) {
		arguments[i] = va_arg(list, void *);
	}
	va_end(list);
	if (number == SYS_futex && (int) (intptr_t) arguments[1] == FUTEX_WAIT_BITSET_PRIVATE && arguments[3]) {
		__wrap_clock_gettime(CLOCK_MONOTONIC, &slow);
		__real_clock_gettime(CLOCK_MONOTONIC, &real);
		int64_t left = nanoseconds(*(struct timespec *) arguments[3]) - nanoseconds(slow);
		real = timespec_of(nanoseconds(real) + (left > 0 ? left * SLOWDOWN : 0));
		arguments[3] = &real;
	}
	return __real_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}
/* NOLINTEND(bugprone-reserved-identifier) */
