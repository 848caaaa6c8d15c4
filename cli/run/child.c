#include "run/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/memory.h"
#include "util/message.h"
#include "util/text.h"

/* As in shells. */
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127

static sigset_t held, callers_mask;
static struct sigaction callers_child_action;

void child_hold_signals(void)
{
	/* Job control acts on the whole process group, and has to stop this process too. */
	static const int left_alone[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
	sigfillset(&held);
	for (size_t i = 0; i < COUNT_OF(left_alone); i++) {
		sigdelset(&held, left_alone[i]);
	}
	sigprocmask(SIG_BLOCK, &held, &callers_mask);
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &callers_child_action);
}

static _Noreturn void become(char *const *argv, pid_t parent, int errors)
{
	/* SIGKILL is the one signal that cannot be passed on by hand. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent) {
		raise(SIGKILL);
	}
	sigaction(SIGCHLD, &callers_child_action, NULL);
	sigprocmask(SIG_SETMASK, &callers_mask, NULL);
	execvp(argv[0], argv);
	int error = errno;
	_exit(write(errors, &error, sizeof(error)) > 0 && error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

static void explain_failure(const char *name, int error)
{
	if (text_ends_with(name, ".php") && access(name, R_OK) == 0) {
		message_error("cannot run '%s' by itself; type: sonde run -- php %s", name, name);
	} else if (error == ENOENT && strchr(name, '/') && access(name, F_OK) == 0) {
		message_error("cannot run '%s': the interpreter on its first line was not found", name);
	} else {
		message_error("cannot run '%s': %s", name, error == ENOENT ? "command not found" : strerror(error));
	}
}

/* The terminal signals the whole group, so the command has those already, unless it has left the group; but a hang-up
 * goes to the leader alone. */
static bool should_pass_on(const siginfo_t *signal, pid_t child)
{
	if (signal->si_code == SI_KERNEL && getpgid(child) == getpgrp()) {
		return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
	}
	return signal->si_pid != child && signal->si_pid != getpid();
}

static child_result wait_for(pid_t child, strays *seen)
{
	child_result result = {0};
	struct timespec gap = {0, STRAYS_GAP};
	for (bool ended = false; !ended;) {
		siginfo_t signal;
		if (sigtimedwait(&held, &signal, &gap) < 0) {
			gap = strays_look(seen);
			continue;
		}
		if (signal.si_signo != SIGCHLD) {
			if (should_pass_on(&signal, child)) {
				kill(child, signal.si_signo);
			}
			continue;
		}
		int status;
		pid_t reaped;
		while ((reaped = waitpid(-1, &status, WNOHANG)) > 0) {
			if (reaped == child) {
				result.status = status;
				ended = true;
			}
		}
		result.survivors = reaped == 0;
	}
	return result;
}

child_result child_run(char *const *argv, strays *seen)
{
	/* Orphans become children of this process, which is how it knows of any that outlive the command. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	int errors[2];
	pid_t parent = getpid(), child = pipe2(errors, O_CLOEXEC) == 0 ? fork() : -1;
	if (child < 0) {
		explain_failure(argv[0], errno);
		return (child_result){.status = STATUS_CANNOT_RUN << 8}; /* as waitpid has it */
	}
	if (child == 0) {
		become(argv, parent, errors[1]);
	}
	close(errors[1]);
	int error;
	bool started = read(errors[0], &error, sizeof(error)) != sizeof(error);
	close(errors[0]);
	if (!started) {
		explain_failure(argv[0], error);
	}
	child_result result = wait_for(child, seen);
	result.started = started;
	return result;
}

int child_pass_on(child_result result)
{
	if (!WIFSIGNALED(result.status)) {
		return WEXITSTATUS(result.status);
	}
	int number = WTERMSIG(result.status);
	prctl(PR_SET_DUMPABLE, 0); /* A core file of this process would replace the command's. */
	sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, number);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	return 128 + number;
}
