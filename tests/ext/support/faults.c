/* Linked into the extension, it makes calls fail or lag while a file of that name is in the directory $FAULTS. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* To musl, the next libraries are those that were loaded later, so itself is not among them. */
#ifdef __GLIBC__
#define OTHERS RTLD_NEXT
#else
#define OTHERS RTLD_DEFAULT
#endif
#define REAL(name) ((__typeof__(&(name))) dlsym(OTHERS, #name))
/* The extension's own calls then bind to these. */
__asm__(".hidden pread, pwrite, pthread_create, syscall, timer_create");

static const char *directory;
/* Looked up ahead, because a signal handler calls it. */
static __typeof__(&syscall) real_syscall;

__attribute__((constructor)) static void set_up(void)
{
	directory = getenv("FAULTS");
	real_syscall = REAL(syscall);
}

static bool is_on(const char *fault)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", directory, fault);
	return access(path, F_OK) == 0;
}

/* Only the sampler reads so, in the middle of a visit. It leaves a file to say that it is there. */
ssize_t pread(int fd, void *bytes, size_t count, off_t offset)
{
	while (is_on("visit")) {
		char path[PATH_MAX];
		snprintf(path, sizeof(path), "%s/visiting", directory);
		close(open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0600));
		usleep(10000);
	}
	return REAL(pread)(fd, bytes, count, offset);
}

/* A full disk takes part of the data first. */
ssize_t pwrite(int fd, const void *bytes, size_t count, off_t offset)
{
	while (is_on("stall")) {
		usleep(10000);
	}
	if (is_on("full") && count <= 8) {
		errno = ENOSPC;
		return -1;
	}
	return REAL(pwrite)(fd, bytes, is_on("full") ? count - 8 : count, offset);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
	return is_on("threads") ? EAGAIN : REAL(pthread_create)(thread, attributes, run, argument);
}

static long cpu_microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* A sandbox that emulates the kernel makes each checked read dear. */
long syscall(long number, ...)
{
	long arguments[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++) {
		arguments[i] = va_arg(list, long);
	}
	va_end(list);
	if (number == SYS_process_vm_readv && is_on("slow-reads")) {
		for (long end = cpu_microseconds() + 200; cpu_microseconds() < end;) {
		}
	}
	return real_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}

int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
	if (is_on("timers")) {
		errno = EPERM;
		return -1;
	}
	return REAL(timer_create)(clock, event, timer);
}
