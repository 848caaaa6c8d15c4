#include "util/stop.h"

#include <signal.h>
#include <time.h>

#include "util/message.h"
#include "util/units.h"

#define GRACE (7 * NS_PER_SECOND) /* Docker kills after 10 s */

static sigset_t signals;
static int64_t deadline; /* monotonic; 0 until a signal comes */
static bool hurried;

void stop_watch(void)
{
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	struct sigaction hangup;
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) { /* not under nohup */
		sigaddset(&signals, SIGHUP);
	}
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);
}

void stop_sleep(int64_t duration)
{
	struct timespec wait = {0};
	if (duration > 0) {
		wait = (struct timespec){duration / NS_PER_SECOND, duration % NS_PER_SECOND};
	}
	if (sigtimedwait(&signals, NULL, &wait) > 0) {
		/* timeout(1) and shells signal both the process and its group, which is one request. */
		int64_t now = units_monotonic();
		if (!deadline) {
			deadline = now + GRACE;
		} else if (!hurried && now > deadline - GRACE + NS_PER_SECOND / 4) {
			hurried = true;
			deadline = now;
			message_note("stopping at once, on a second signal");
		}
	}
}

bool stop_requested(void)
{
	stop_sleep(0);
	return deadline != 0;
}

bool stop_overdue(void)
{
	return stop_requested() && units_monotonic() >= deadline;
}
