#include "background.h"
#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's numbers, since musl systems often lack its headers. */
enum {
	FUTEX_WAKE_PRIVATELY = 129,
	FUTEX_WAIT_UNTIL_PRIVATELY = 137,
	CLOSE_RANGE_CALL = 436,
	CLOSE_RANGE_UNSHARING = 2,
};

/* The thread-local storage of every library in the process comes out of it too. */
#define STACK_SIZE (1536 << 10)

void sonde_wakeup_send(sonde_wakeup *wakeup)
{
	if (!atomic_exchange(&wakeup->pending, 1)) {
		int saved = errno;
		syscall(SYS_futex, &wakeup->pending, FUTEX_WAKE_PRIVATELY, 1, NULL, NULL, 0);
		errno = saved;
	}
}

bool sonde_wakeup_wait(sonde_wakeup *wakeup, int64_t deadline)
{
	struct timespec until = sonde_timespec(deadline);
	const struct timespec *limit = deadline == SONDE_FOREVER ? NULL : &until;

	/* The C library signals every thread when the program changes its user. */
	while (
		syscall(SYS_futex, &wakeup->pending, FUTEX_WAIT_UNTIL_PRIVATELY, 0, limit, NULL, ~0) != 0 && errno == EINTR) {
	}
	return atomic_exchange(&wakeup->pending, 0);
}

bool sonde_pause_before(int64_t deadline)
{
	struct timespec pause = sonde_timespec(100 * SONDE_US);

	nanosleep(&pause, NULL);
	return sonde_now() < deadline;
}

void sonde_descriptors_leave(void)
{
	syscall(CLOSE_RANGE_CALL, 0, ~0U, CLOSE_RANGE_UNSHARING);
}

static void *enter(void *argument)
{
	sonde_background *thread = argument;

	prctl(PR_SET_NAME, thread->name);
	sonde_descriptors_leave();
	/* In the program's locale, looking up the text of an error would allocate. This one is static. */
	uselocale(newlocale(LC_ALL_MASK, "C", NULL));
	thread->run(thread->argument);
	return NULL;
}

bool sonde_background_start(sonde_background *thread, const char *name, void (*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	sigset_t all, before;

	thread->name = name;
	thread->run = run;
	thread->argument = argument;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);

	/* The thread inherits the mask, so no signal of the application's can ever be handled there. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int error = pthread_create(&thread->id, &attributes, enter, thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);

	thread->running = error == 0;
	if (error) {
		errno = error;
		sonde_log_note(SONDE_LOG_ERROR, name, "cannot start the thread %s: %m; its data is lost until it can", name);
	}
	return thread->running;
}

void sonde_background_ask_to_stop(sonde_background *thread)
{
	atomic_store(&thread->stopping, true);
	sonde_wakeup_send(&thread->wakeup);
}

bool sonde_background_join(sonde_background *thread, int64_t deadline)
{
	if (thread->running) {
		struct timespec until = sonde_timespec(sonde_clock(CLOCK_REALTIME) + (deadline - sonde_now()));
		thread->running = pthread_timedjoin_np(thread->id, NULL, &until) != 0;
	}
	return !thread->running;
}

int64_t sonde_background_cpu(sonde_background *thread)
{
	clockid_t clock;
	return thread->running && pthread_getcpuclockid(thread->id, &clock) == 0 ? sonde_clock(clock) : 0;
}

int sonde_task_open(pid_t tid, const char *name)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/self/task/%d/%s", (int) tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* Closes the file. */
static const char *read_start(int fd, char *text, size_t size)
{
	if (fd < 0) {
		return "";
	}
	ssize_t length = read(fd, text, size - 1);
	close(fd);
	text[SONDE_MAX(length, 0)] = 0;
	return text;
}

const char *sonde_task_read(pid_t tid, const char *name, char *text, size_t size)
{
	return read_start(sonde_task_open(tid, name), text, size);
}

const char *sonde_file_start(const char *path, char *text, size_t size)
{
	return read_start(open(path, O_RDONLY | O_CLOEXEC), text, size);
}
