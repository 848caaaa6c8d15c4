#include "copy.h"
#include "background.h"
#include "confinement.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_LIMIT_MIN (10 * SONDE_SECOND)
#define TIME_LIMIT_PER_MIB (50 * SONDE_MS)
#define EXIT_PATIENCE (5 * SONDE_SECOND)
/* An exit waits for no more than this part of the time limit. */
#define EXIT_PATIENCE_PARTS 5
#define KILL_PATIENCE (100 * SONDE_MS)
/* With less than this to spare, a copy gives way. A program can touch about as much between two looks. */
#define ROOM_MIN (32 << 20)
#define STACK_SIZE (1 << 20)

enum {
	FREE,
	CLAIMED,
	STARTED,
};

static sonde_copy copies[SONDE_COPIES_MAX];

/* Held to kill or reap. Only its holder reaps, so until it has, a pid can be nobody else's. */
static atomic_flag tending = ATOMIC_FLAG_INIT;

/* Written by that holder. Odd while a copy is being reaped, so that a reader can tell that it must try again. */
static _Atomic uint32_t reapings;
static struct rusage reaped;
static long peak_without_copies;

sonde_copy *sonde_copy_claim(void)
{
	for (sonde_copy *copy = copies; copy < copies + SONDE_COPIES_MAX; copy++) {
		int expected = FREE;
		if (atomic_compare_exchange_strong(&copy->state, &expected, CLAIMED)) {
			atomic_store(&copy->abandoned, false);
			copy->result = NULL;
			copy->outcome = SONDE_COPY_UNFINISHED;
			copy->pause = copy->detail = 0;
			return copy;
		}
	}
	return NULL;
}

void sonde_copy_refuse(sonde_copy *copy, sonde_copy_outcome why)
{
	copy->outcome = why;
	copy->detail = errno;
	atomic_store(&copy->state, STARTED);
}

typedef struct {
	sonde_retention *result;
	void (*work)(sonde_retention *result, void *argument);
	void *argument;
	int64_t time_limit;
	pid_t parent;
	void *stack;
} task;

static int live_as_copy(void *argument)
{
	const task *given = argument;
	int64_t start = sonde_now();

	sonde_confinement_enter(given->result, given->parent, given->time_limit);
	mprotect(given->stack, getpagesize(), PROT_NONE);
	given->work(given->result, given->argument);
	given->result->duration = sonde_now() - start;
	sonde_confinement_leave(SONDE_COPY_DONE);
}

/* The table of descriptors is shared and not copied, so what the program closes is closed at once. The stack is new,
 * since the program's may be a fiber's, or nearly used up. */
static pid_t run_in_copy(task given)
{
	sigset_t all, before;

	given.parent = getpid();
	given.stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	if (given.stack == MAP_FAILED) {
		return -1;
	}
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid_t pid = clone(live_as_copy, (char *) given.stack + STACK_SIZE, CLONE_FILES, &given);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	munmap(given.stack, STACK_SIZE);
	return pid;
}

void sonde_copy_start(
	sonde_copy *copy, size_t size, void (*work)(sonde_retention *result, void *argument), void *argument)
{
	int64_t start = sonde_now(), time_limit = TIME_LIMIT_MIN + (int64_t) (size >> 20) * TIME_LIMIT_PER_MIB;

	if (!sonde_room_for("", size + ROOM_MIN, &copy->buffers)) {
		sonde_copy_refuse(copy, SONDE_COPY_NO_ROOM);
		return;
	}
	void *shared = mmap(NULL, sizeof(*copy->result), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	copy->result = shared == MAP_FAILED ? NULL : shared;
	pid_t pid = copy->result ? run_in_copy((task){copy->result, work, argument, time_limit}) : -1;
	int error = errno;
	if (copy->result) {
		madvise(copy->result, sizeof(*copy->result), MADV_DONTFORK);
	}
	if (pid < 0) {
		errno = error;
		sonde_copy_refuse(copy, SONDE_COPY_REFUSED);
		return;
	}
	copy->pause = sonde_now() - start;
	copy->deadline = start + time_limit;
	atomic_store(&copy->awaited_until, start + time_limit / EXIT_PATIENCE_PARTS);
	atomic_store(&copy->pid, pid);
	atomic_store(&copy->state, STARTED);
}

static bool is_running(pid_t pid)
{
	siginfo_t info = {0};
	return pid && waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && info.si_pid == 0;
}

void sonde_copies_await(void)
{
	int64_t deadline = sonde_now() + EXIT_PATIENCE;

	for (sonde_copy *copy = copies; copy < copies + SONDE_COPIES_MAX; copy++) {
		int64_t until = atomic_load(&copy->awaited_until);
		while (is_running(atomic_load(&copy->pid)) && sonde_pause_before(SONDE_MIN(until, deadline))) {
		}
		atomic_store(&copy->abandoned, true);
	}
	/* A large heap takes a while to be torn down. */
	for (deadline = sonde_now() + SONDE_SECOND; sonde_copies_are_at_work() && sonde_pause_before(deadline);) {
		sonde_copies_tend(false);
	}
}

uint32_t sonde_copy_number(const sonde_copy *copy)
{
	return copy - copies;
}

sonde_copy *sonde_copy_at(uint32_t number)
{
	return &copies[number];
}

/* Adds or takes away what accumulates. */
static void add_usage(struct rusage *to, const struct rusage *usage, int sign)
{
	if (sign > 0) {
		timeradd(&to->ru_utime, &usage->ru_utime, &to->ru_utime);
		timeradd(&to->ru_stime, &usage->ru_stime, &to->ru_stime);
	} else {
		timersub(&to->ru_utime, &usage->ru_utime, &to->ru_utime);
		timersub(&to->ru_stime, &usage->ru_stime, &to->ru_stime);
	}
	to->ru_minflt += sign * usage->ru_minflt;
	to->ru_majflt += sign * usage->ru_majflt;
	to->ru_inblock += sign * usage->ru_inblock;
	to->ru_oublock += sign * usage->ru_oublock;
	to->ru_nvcsw += sign * usage->ru_nvcsw;
	to->ru_nivcsw += sign * usage->ru_nivcsw;
}

/* Returns its status, or 0 if someone else has reaped it. What wait4() says of its usage can differ from what the
 * kernel adds to the account, so the account itself is read, unless the program has reaped a child meanwhile. */
static int reap(pid_t pid)
{
	struct rusage before = {0}, own = {0}, after = {0};
	int status = 0;

	atomic_fetch_add(&reapings, 1);
	getrusage(RUSAGE_CHILDREN, &before);
	wait4(pid, &status, WNOHANG | __WALL, &own);
	getrusage(RUSAGE_CHILDREN, &after);
	if (after.ru_minflt - before.ru_minflt != own.ru_minflt) {
		after = before;
		add_usage(&after, &own, 1);
		after.ru_maxrss = own.ru_maxrss;
	}
	add_usage(&reaped, &after, 1);
	add_usage(&reaped, &before, -1);
	if (after.ru_maxrss > before.ru_maxrss) {
		peak_without_copies = before.ru_maxrss == reaped.ru_maxrss ? peak_without_copies : before.ru_maxrss;
		reaped.ru_maxrss = after.ru_maxrss;
	}
	atomic_fetch_add(&reapings, 1);
	return status;
}

struct rusage sonde_copies_left_out(void)
{
	int64_t deadline = sonde_now() + KILL_PATIENCE;

	for (;;) {
		uint32_t before = atomic_load(&reapings);
		struct rusage usage = {0};
		getrusage(RUSAGE_CHILDREN, &usage);
		add_usage(&usage, &reaped, -1);
		usage.ru_maxrss = usage.ru_maxrss == reaped.ru_maxrss ? peak_without_copies : usage.ru_maxrss;
		if ((!(before & 1) && atomic_load(&reapings) == before) || !sonde_pause_before(deadline)) {
			return usage;
		}
	}
}

static sonde_copy_outcome reason_to_kill(sonde_copy *copy, bool last)
{
	if (last || atomic_load(&copy->abandoned)) {
		return SONDE_COPY_ABANDONED;
	}
	if (sonde_now() >= copy->deadline) {
		return SONDE_COPY_TIMED_OUT;
	}
	return sonde_room_for("", ROOM_MIN, &copy->buffers) ? SONDE_COPY_UNFINISHED : SONDE_COPY_CROWDED_OUT;
}

static pid_t pid_to_tend(const sonde_copy *copy)
{
	return atomic_load(&copy->state) == STARTED ? atomic_load(&copy->pid) : 0;
}

static void conclude(sonde_copy *copy, int status)
{
	uint32_t told = copy->result->outcome;
	if (told && told < SONDE_COPY_OUTCOMES) {
		copy->outcome = told;
	} else if (!copy->outcome) {
		copy->detail = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
		copy->outcome = copy->detail == SIGALRM ? SONDE_COPY_TIMED_OUT
			: copy->detail                      ? SONDE_COPY_KILLED
												: SONDE_COPY_CRASHED;
	}
	atomic_store(&copy->pid, 0);
}

bool sonde_copies_tend(bool last)
{
	int64_t deadline = sonde_now() + KILL_PATIENCE;
	bool ended = false;

	if (atomic_flag_test_and_set(&tending)) {
		return false;
	}
	for (sonde_copy *copy = copies; copy < copies + SONDE_COPIES_MAX; copy++) {
		pid_t pid = pid_to_tend(copy);
		if (is_running(pid) && !copy->outcome && (copy->outcome = reason_to_kill(copy, last))) {
			kill(pid, SIGKILL);
		}
	}
	for (sonde_copy *copy = copies; copy < copies + SONDE_COPIES_MAX; copy++) {
		pid_t pid = pid_to_tend(copy);
		while (last && is_running(pid) && sonde_pause_before(deadline)) {
		}
		if (pid && (last || !is_running(pid))) {
			conclude(copy, reap(pid));
			ended = true;
		}
	}
	atomic_flag_clear(&tending);
	return ended;
}

bool sonde_copies_are_at_work(void)
{
	bool any = false;

	for (sonde_copy *copy = copies; copy < copies + SONDE_COPIES_MAX; copy++) {
		any |= !sonde_copy_has_ended(copy);
	}
	return any;
}

void sonde_copy_release(sonde_copy *copy)
{
	if (copy->result) {
		munmap(copy->result, sizeof(*copy->result));
	}
	copy->unheard = false;
	atomic_store(&copy->state, FREE);
}

void sonde_copies_forget(void)
{
	for (sonde_copy *copy = copies; copy < copies + SONDE_COPIES_MAX; copy++) {
		memset(copy, 0, offsetof(sonde_copy, buffers));
	}
	atomic_flag_clear(&tending);
	atomic_store(&reapings, 0);
	reaped = (struct rusage){0};
	peak_without_copies = 0;
}
