#include "output/terminal/session.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "util/memory.h"
#include "util/units.h"

/* The alternate screen, with no cursor and no wrapping. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

static struct termios original;
static volatile sig_atomic_t active;
static sigset_t waiting_mask;

/* This and the next two run in signal handlers. */
static void send_text(const char *text)
{
	for (ssize_t sent = 1; *text && sent > 0; text += sent > 0 ? sent : 0) {
		sent = write(STDOUT_FILENO, text, strlen(text));
	}
}

static void enter(void)
{
	struct termios keys = original;
	keys.c_lflag &= ~(tcflag_t) (ICANON | ECHO);
	keys.c_cc[VMIN] = 1;
	keys.c_cc[VTIME] = 0;
	active = true;
	tcsetattr(STDIN_FILENO, TCSANOW, &keys);
	send_text(ENTER);
}

void session_end(void)
{
	if (active) {
		active = false;
		send_text(LEAVE);
		tcsetattr(STDIN_FILENO, TCSAFLUSH, &original);
	}
}

/* Takes the signal's default action with the terminal put back. Only a stop returns from that. */
static void on_leaving_signal(int number)
{
	int saved_errno = errno;
	struct sigaction own;
	session_end();
	sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &own);
	raise(number);
	sigaction(number, &own, NULL);
	enter();
	errno = saved_errno;
}

/* It has only to interrupt ppoll. */
static void on_resize(int number)
{
}

bool session_begin(void)
{
	const char *term = getenv("TERM");
	if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &original) != 0 || (term && strcmp(term, "dumb") == 0)) {
		return false;
	}
	static const int leaving[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGABRT, SIGSEGV, SIGBUS};
	for (size_t i = 0; i < COUNT_OF(leaving); i++) {
		sigaction(leaving[i], &(struct sigaction){.sa_handler = on_leaving_signal, .sa_flags = SA_NODEFER}, NULL);
	}
	sigaction(SIGWINCH, &(struct sigaction){.sa_handler = on_resize}, NULL);
	/* These two are let in only while waiting, so that the redraw they need is never missed. */
	sigset_t deferred;
	sigemptyset(&deferred);
	sigaddset(&deferred, SIGWINCH);
	sigaddset(&deferred, SIGTSTP);
	sigprocmask(SIG_BLOCK, &deferred, &waiting_mask);
	atexit(session_end);
	enter();
	return true;
}

void session_show(screen *picture)
{
	buffer bytes = {0};
	const char *line = buffer_text(&picture->text);
	for (size_t row = 1; row <= picture->height; row++) {
		int length = (int) strcspn(line, "\n");
		buffer_printf(&bytes, "\033[%zu;1H\033[K%.*s", row, length, line);
		line += length + (line[length] != '\0');
	}
	send_text(buffer_text(&bytes));
	buffer_free(&bytes);
	buffer_free(&picture->text);
}

int session_wait(int64_t deadline)
{
	int64_t now = units_monotonic(), left = deadline > now ? deadline - now : 0;
	struct timespec timeout = {left / NS_PER_SECOND, left % NS_PER_SECOND};
	int ready = ppoll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, &timeout, &waiting_mask);
	if (ready <= 0) {
		return ready ? SESSION_REDRAW : SESSION_TIMEOUT;
	}
	unsigned char key;
	return read(STDIN_FILENO, &key, 1) == 1 ? key : SESSION_CLOSED;
}
