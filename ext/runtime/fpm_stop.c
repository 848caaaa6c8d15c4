#include "fpm_stop.h"
#include "engine/fatal_signals.h"
#include "recording/writer.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SLOTS 4096

static const int stopping[] = {SIGTERM, SIGINT};
static void (*masters_handlers[SONDE_COUNT(stopping)])(int);

/* Shared with workers of any user, and never tidied: a pid counts only if it is that of the master's own child. The
 * master negates it to ask for the last data, and the worker clears it when that is written. */
static _Atomic pid_t *workers, *own_slot;
static bool is_worker;

static bool is_running_child(pid_t pid)
{
	siginfo_t ended = {0};
	return pid > 0 && waitid(P_PID, pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid;
}

/* Signal handler. */
static void on_stop(int number)
{
	int64_t deadline = sonde_writer_deadline();
	int saved = errno;

	for (size_t i = 0; i < SLOTS; i++) {
		pid_t pid = SONDE_LOAD(workers[i]);
		if (is_running_child(pid) && atomic_compare_exchange_strong(&workers[i], &pid, -pid)) {
			kill(pid, SIGTERM);
		}
	}
	for (size_t i = 0; i < SLOTS; i++) {
		while (is_running_child((pid_t) - (int64_t) atomic_load(&workers[i])) && sonde_pause_before(deadline)) {
		}
	}
	errno = saved;
	masters_handlers[number != stopping[0]](number);
}

/* The master sets its handlers after any extension's start-up, and before it forks a worker. */
static void before_fork(void)
{
	for (size_t i = 0; workers && !is_worker && i < SONDE_COUNT(stopping); i++) {
		struct sigaction action;
		if (sigaction(stopping[i], NULL, &action) == 0 && !(action.sa_flags & SA_SIGINFO) &&
			action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN && action.sa_handler != on_stop) {
			masters_handlers[i] = action.sa_handler;
			action.sa_handler = on_stop;
			sigaction(stopping[i], &action, NULL);
		}
	}
}

void sonde_fpm_stop_prepare(void)
{
	void *memory = mmap(NULL, SLOTS * sizeof(*workers), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory != MAP_FAILED) {
		workers = memory;
		pthread_atfork(before_fork, NULL, NULL);
	}
}

void sonde_fpm_stop_enter_worker(bool records)
{
	if (!workers || is_worker) {
		return;
	}
	is_worker = true;
	pid_t own = getpid();
	for (size_t i = 0; records && i < SLOTS; i++) {
		_Atomic pid_t *slot = &workers[(own + i) % SLOTS];
		pid_t found = SONDE_LOAD(*slot);
		bool vacant = found == 0 || found == own || (found > 0 && kill(found, 0) != 0 && errno == ESRCH);
		if (vacant && atomic_compare_exchange_strong(slot, &found, own)) {
			own_slot = slot;
			return;
		}
	}
}

/* A master that has yet to read its own signal would take an earlier end for a crash, and start another worker. */
void sonde_fpm_stop_await_master(void)
{
	int64_t deadline = sonde_now() + 2 * SONDE_WRITER_PATIENCE;

	if (own_slot && atomic_load(own_slot) == -getpid()) {
		sonde_fatal_signals_let_through(SIGTERM);
		atomic_store(own_slot, 0);
		while (sonde_pause_before(deadline)) {
		}
	}
}

void sonde_fpm_stop_release(sigset_t *mask)
{
	pid_t own = getpid();

	if (own_slot && !atomic_compare_exchange_strong(own_slot, &own, 0) && own == -getpid()) {
		sigaddset(mask, SIGTERM);
		atomic_store(own_slot, 0);
	}
	for (size_t i = 0; workers && i < SONDE_COUNT(stopping); i++) {
		struct sigaction action;
		if (sigaction(stopping[i], NULL, &action) == 0 && action.sa_handler == on_stop) {
			action.sa_handler = masters_handlers[i];
			sigaction(stopping[i], &action, NULL);
		}
	}
	if (workers) {
		munmap((void *) workers, SLOTS * sizeof(*workers));
	}
	workers = own_slot = NULL;
}
