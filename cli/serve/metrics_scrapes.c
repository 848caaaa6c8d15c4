#include "serve/metrics_scrapes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/units.h"

#define CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"
/* The child goes on after that, so a later scrape gets what it has read. */
#define WAIT_MAX (30 * NS_PER_SECOND)

typedef struct {
	job *job; /* or NULL */
	int64_t asked; /* monotonic */
} scrape;

static struct {
	pid_t pid; /* or 0 */
	int socket;
	word_list words;
	scrape current, next;
	uint64_t reads; /* that have begun */
} child;

static void fail(job *asked, const char *sentence)
{
	if (!asked->status) {
		asked->status = MHD_HTTP_SERVICE_UNAVAILABLE;
		asked->error = memory_strdup(sentence);
	}
}

static void let_go(scrape *of)
{
	if (of->job) {
		jobs_release(of->job);
	}
	of->job = NULL;
}

static job *hold_next(void)
{
	word_list name = {0};
	ARRAY_PUSH(name, memory_printf("scrape %" PRIu64, child.reads));
	return jobs_ask(name, LANE_NONE, 0);
}

job *metrics_scrapes_ask(word_list words)
{
	spawn_free_words(&child.words);
	child.words = words;
	if (!child.next.job) {
		child.next = (scrape){hold_next(), units_monotonic()};
	}
	return hold_next();
}

static bool start_child(void)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
		return false;
	}
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	pid_t pid = spawn_self(&child.words, ends[1], nowhere);
	close(nowhere);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return false;
	}
	child.pid = pid;
	child.socket = ends[0];
	return true;
}

static void end_child(void)
{
	if (child.pid) {
		spawn_kill(child.pid);
		close(child.socket);
	}
	child.pid = 0;
}

static bool ask_child(void)
{
	return child.pid && send(child.socket, "?", 1, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
}

/* A child that has died is replaced. The new one counts from the start, in series of its own. */
static void begin_read(void)
{
	child.current = child.next;
	child.next.job = NULL;
	child.reads++;
	job *asked = child.current.job;
	asked->type = CONTENT_TYPE;
	asked->output = memfd_create("answer", MFD_CLOEXEC);
	if (asked->output >= 0 && !ask_child()) {
		end_child();
		if (start_child() && !ask_child()) {
			end_child();
		}
	}
	if (asked->output < 0 || !child.pid) {
		fail(asked, "The server cannot start the process that counts.");
		let_go(&child.current);
	}
}

/* Returns whether the read is over. */
static bool take_text(job *asked)
{
	char bytes[1 << 16];
	for (ssize_t got; (got = recv(child.socket, bytes, sizeof(bytes), MSG_DONTWAIT)) != 0;) {
		if (got < 0 && errno == EAGAIN) {
			return false;
		}
		bool is_last = got > 0 && !bytes[got - 1];
		if (got < 0 || write(asked->output, bytes, (size_t) got - is_last) != got - is_last) {
			break;
		}
		asked->length += (size_t) got - is_last;
		if (is_last) {
			if (!asked->length) {
				fail(asked, "An input of the server cannot be read.");
			}
			asked->status = asked->status ? asked->status : MHD_HTTP_OK;
			return true;
		}
	}
	end_child();
	fail(asked, "The process that counts has ended. The next scrape starts another.");
	return true;
}

static void refuse_if_late(const scrape *of)
{
	if (of->job && units_monotonic() - of->asked > WAIT_MAX) {
		fail(of->job, "The recordings are still being counted. Try again in a moment.");
	}
}

int metrics_scrapes_tend(void)
{
	if (child.current.job && take_text(child.current.job)) {
		let_go(&child.current);
	}
	refuse_if_late(&child.current);
	refuse_if_late(&child.next);
	if (child.next.job && child.next.job->status) {
		let_go(&child.next);
	}
	if (child.next.job && !child.current.job) {
		begin_read();
	}
	return child.current.job ? child.socket : -1;
}

void metrics_scrapes_stop(void)
{
	end_child();
	let_go(&child.current);
	let_go(&child.next);
	spawn_free_words(&child.words);
}
