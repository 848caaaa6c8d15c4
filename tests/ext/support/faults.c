/* Linked into the extension, it makes calls fail or hang while a file of that name is in the directory $FAULTS. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name))) dlsym(RTLD_NEXT, #name))
/* The extension's own calls then bind to these. */
__asm__(".hidden pread, pwrite, pthread_create, timer_create");

static const char *directory;

__attribute__((constructor)) static void find_directory(void)
{
	directory = getenv("FAULTS");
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

int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
	if (is_on("timers")) {
		errno = EPERM;
		return -1;
	}
	return REAL(timer_create)(clock, event, timer);
}
