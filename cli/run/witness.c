#include "run/witness.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NO_SENDER (-1)

/* Answers a signal's number with its sender, and forgets it. Ends when the parent does. */
static _Noreturn void testify(int socket)
{
	prctl(PR_SET_NAME, "sonde-witness");
	for (int number; read(socket, &number, sizeof(number)) == sizeof(number);) {
		sigset_t only;
		siginfo_t signal;
		sigemptyset(&only);
		sigaddset(&only, number);
		pid_t sender = sigtimedwait(&only, &signal, &(struct timespec){0}) == number ? signal.si_pid : NO_SENDER;
		send(socket, &sender, sizeof(sender), MSG_NOSIGNAL);
	}
	_exit(0);
}

static witness start(void)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
		return (witness){0};
	}
	/* A fork without SIGCHLD, which only a wait with __WALL reaps. */
	pid_t pid = (pid_t) syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
	if (pid == 0) {
		close(ends[0]);
		testify(ends[1]);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return (witness){0};
	}
	return (witness){pid, ends[0]};
}

static bool saw(witness asked, const siginfo_t *signal)
{
	pid_t sender;
	/* It may have been stopped with the group, and this process continued alone. */
	return asked.pid && kill(asked.pid, SIGCONT) == 0 &&
		send(asked.socket, &signal->si_signo, sizeof(signal->si_signo), MSG_NOSIGNAL) > 0 &&
		read(asked.socket, &sender, sizeof(sender)) == sizeof(sender) && sender == signal->si_pid;
}

static void end(witness ended)
{
	if (ended.pid) {
		kill(ended.pid, SIGKILL);
		waitpid(ended.pid, NULL, __WALL);
		close(ended.socket);
	}
}

/* Linux signals a group's newest member first, so the inside one has a signal before this process does. The outside
 * one's id lies between theirs, so a sender that goes by id, up or down, cannot have reached only those two. */
witnesses witnesses_start(void)
{
	witnesses both = {.outside = start()};
	if (both.outside.pid && setpgid(both.outside.pid, 0) == 0) {
		both.inside = start();
	}
	return both;
}

bool witnesses_saw_group(const witnesses *both, const siginfo_t *signal)
{
	return saw(both->inside, signal) && !saw(both->outside, signal);
}

void witnesses_end(const witnesses *both)
{
	end(both->inside);
	end(both->outside);
}
