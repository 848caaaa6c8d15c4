#include "background.h"
#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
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

/* In a forked child, glibc reuses the stacks of the threads that are gone. musl forgets them, so each generation of a
 * daemon would add two. There Sonde keeps its own. */
#ifdef __GLIBC__
#define KEEPS_STACKS false
#else
#define KEEPS_STACKS true
#endif

static struct kept_stack {
	sonde_background *_Atomic user;
	char *memory; /* its user's to set; never unmapped, as musl never unloads a library */
} stacks[2];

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

static char *map_stack(void)
{
	size_t guard = getpagesize();
	char *memory = mmap(NULL, guard + STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED) {
		return NULL;
	}
	mprotect(memory, guard, PROT_NONE);
	return memory + guard;
}

/* Where none is free, the C library makes one. */
static void lend_stack(sonde_background *thread, pthread_attr_t *attributes)
{
	for (struct kept_stack *stack = stacks; KEEPS_STACKS && stack < stacks + SONDE_COUNT(stacks); stack++) {
		sonde_background *nobody = NULL;
		if (atomic_compare_exchange_strong(&stack->user, &nobody, thread)) {
			if (stack->memory || (stack->memory = map_stack())) {
				pthread_attr_setstack(attributes, stack->memory, STACK_SIZE);
			}
			return;
		}
	}
}

static void take_back_stack(sonde_background *thread)
{
	for (struct kept_stack *stack = stacks; stack < stacks + SONDE_COUNT(stacks); stack++) {
		if (atomic_load(&stack->user) == thread) {
			atomic_store(&stack->user, NULL);
		}
	}
}

void sonde_background_forget(void)
{
	for (struct kept_stack *stack = stacks; stack < stacks + SONDE_COUNT(stacks); stack++) {
		atomic_store(&stack->user, NULL);
	}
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
	lend_stack(thread, &attributes);

	/* The thread inherits the mask, so no signal of the application's can ever be handled there. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int error = pthread_create(&thread->id, &attributes, enter, thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);

	thread->running = error == 0;
	if (error) {
		take_back_stack(thread);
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
		if (!thread->running) {
			take_back_stack(thread);
		}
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
