#include "serve/jobs.h"

#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/files.h"
#include "util/message.h"
#include "util/parallel.h"
#include "util/text.h"
#include "util/units.h"

#define QUEUE_MAX 32
#define WAIT_MAX (15 * NS_PER_SECOND)
#define RUN_MAX (30 * NS_PER_SECOND)
/* While others wait, only half of a lane's children may have run for longer than this. */
#define RUN_LONG (5 * NS_PER_SECOND)
#define KEPT_MAX 16
/* An answer that is kept at all is kept for this many times its CPU time, within a bound. */
#define KEEP_FACTOR 10
#define KEEP_MAX (3 * NS_PER_SECOND)
/* Resident, of all children together. The rest of a gigabyte is the server's and the archiver's. */
#define MEMORY_MAX (720 << 20)
/* A child waits until there is room for this. */
#define MEMORY_USUAL (160 << 20)
/* For a child that grows faster than it is watched. Much of what it reserves is never touched. */
#define RESERVED_MAX ((rlim_t) 3 * MEMORY_MAX)
#define OUTPUT_MAX (64 << 20)
#define ERRORS_MAX (1 << 20)
#define THREADS_MAX 4
/* A child that has run for this long gives way to the application, and to shorter ones. */
#define RUN_BRIEF (2 * NS_PER_SECOND)

#define BUSY "The server is busy. Try again in a moment."
#define ADVICE " Ask for a shorter range, or use the command itself."
#define TOO_SLOW "That takes the server too long." ADVICE
#define TOO_LARGE "That needs more memory than the server allows." ADVICE

static const size_t children_max[LANES] = {[LANE_HEAVY] = 4, [LANE_LIGHT] = 2, [LANE_OWN] = 1};
static ARRAY(job *) all; /* oldest first */

static bool is_queued(const job *each)
{
	return !each->status && !each->pid;
}

static void finish(job *done, unsigned status, char *error)
{
	if (done->pid > 0) {
		spawn_kill(done->pid);
	}
	done->pid = 0;
	done->status = status;
	done->error = error;
	done->since = units_monotonic();
}

static void refuse(job *done, const char *sentence)
{
	finish(done, MHD_HTTP_SERVICE_UNAVAILABLE, memory_strdup(sentence));
}

/* Asking again would only cost as much again. */
static void refuse_for_good(job *done, const char *sentence)
{
	refuse(done, sentence);
	done->hopeless = true;
}

static bool is_fresh(const job *each)
{
	return each->status == MHD_HTTP_OK && units_monotonic() - each->since < each->keep;
}

static void sweep(void)
{
	size_t count = 0, kept = 0;
	ARRAY_EACH (place, all) {
		job *each = *place;
		if (each->holders || (is_fresh(each) && kept++ < KEPT_MAX)) {
			all.items[count++] = each;
			continue;
		}
		finish(each, 0, each->error);
		close(each->output);
		close(each->errors);
		spawn_free_words(&each->words);
		free(each->error);
		free(each);
	}
	all.count = count;
}

static bool same_words(const word_list *a, const word_list *b)
{
	size_t same = 0;
	while (same < MIN(a->count, b->count) && strcmp(a->items[same], b->items[same]) == 0) {
		same++;
	}
	return same == MAX(a->count, b->count);
}

job *jobs_ask(word_list words, job_lane lane, int64_t keep)
{
	size_t queued = 0;
	ARRAY_EACH (each, all) {
		if ((!(*each)->status || is_fresh(*each)) && same_words(&(*each)->words, &words)) {
			spawn_free_words(&words);
			(*each)->holders++;
			return *each;
		}
		queued += (*each)->lane == lane && is_queued(*each);
	}
	job *asked = memory_alloc(1, sizeof(*asked));
	*asked = (job){.output = -1,
		.words = words,
		.lane = lane,
		.keep = keep,
		.since = units_monotonic(),
		.errors = -1,
		.holders = 1};
	asked->asked = asked->since;
	ARRAY_PUSH(all, asked);
	if (queued >= QUEUE_MAX) {
		refuse(asked, BUSY);
	}
	return asked;
}

void jobs_release(job *held)
{
	held->holders--;
	sweep();
}

/* The child's errors without their prefix, or else its warnings. The caller frees it. */
static char *said_by(const job *done)
{
	static const char prefix[] = "sonde: ";
	buffer text = {0}, said[2] = {0};
	lseek(done->errors, 0, SEEK_SET);
	files_read(dup(done->errors), ERRORS_MAX, &text);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		if (text_starts_with(line, prefix)) {
			line += strlen(prefix);
			buffer *to = &said[text_starts_with(line, "warning: ")];
			buffer_printf(to, "%s%s", to->length ? "; " : "", line);
		}
	}
	char *sentence = memory_strdup(buffer_text(&said[!said[0].length]));
	buffer_free(&said[0]);
	buffer_free(&said[1]);
	buffer_free(&text);
	return sentence;
}

static int64_t nanoseconds_of(struct timeval time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}

static void collect(job *running)
{
	int status;
	struct rusage used;
	if (wait4(running->pid, &status, WNOHANG, &used) != running->pid) {
		return;
	}
	running->pid = 0;
	int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1, killer = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	char *said = said_by(running);
	if (code == STATUS_OK) {
		running->length = (size_t) lseek(running->output, 0, SEEK_END);
		int64_t earned = KEEP_FACTOR * (nanoseconds_of(used.ru_utime) + nanoseconds_of(used.ru_stime));
		running->keep = running->keep ? MAX(running->keep, MIN(earned, KEEP_MAX)) : 0;
		finish(running, MHD_HTTP_OK, NULL);
	} else if (killer == SIGKILL || killer == SIGXFSZ || strcmp(said, "out of memory") == 0) {
		refuse_for_good(running, TOO_LARGE);
	} else if (code == JOB_STATUS_NO_INPUT) {
		refuse_for_good(running, said);
	} else if (code == STATUS_USAGE || code == STATUS_FAILURE) {
		finish(running, MHD_HTTP_BAD_REQUEST, memory_strdup(said));
	} else {
		finish(running, MHD_HTTP_INTERNAL_SERVER_ERROR,
			killer ? memory_printf("The process that read the data ended: %s.", strsignal(killer))
				   : memory_printf("The process that read the data ended with status %d.", code));
	}
	free(said);
}

static size_t resident_size(pid_t pid)
{
	char *path = memory_printf("/proc/%d/statm", (int) pid);
	buffer text = {0};
	files_read(open(path, O_RDONLY | O_CLOEXEC), ERRORS_MAX, &text);
	const char *second = strchr(buffer_text(&text), ' ');
	size_t pages = second ? strtoul(second, NULL, 10) : 0;
	buffer_free(&text);
	free(path);
	return pages * (size_t) getpagesize();
}

/* It was not too large by itself, so it gets another turn when there is room. */
static void put_back(job *running, size_t size)
{
	spawn_kill(running->pid);
	close(running->output);
	close(running->errors);
	running->output = running->errors = -1;
	running->pid = 0;
	running->yields = false;
	running->outgrown = size;
	running->since = units_monotonic();
}

/* Returns what the children use. */
static size_t limit_memory(void)
{
	job *largest = NULL;
	size_t total = 0, most = 0;
	ARRAY_EACH (each, all) {
		size_t size = (*each)->pid ? resident_size((*each)->pid) : 0;
		largest = size > most ? *each : largest;
		most = MAX(most, size);
		total += MAX(size, (*each)->pid ? (*each)->outgrown : 0);
	}
	if (!largest || total <= MEMORY_MAX) {
		return total;
	}
	if (most > MEMORY_MAX - MEMORY_USUAL / 2) {
		refuse_for_good(largest, TOO_LARGE);
	} else {
		put_back(largest, most);
	}
	return total - most;
}

static void start(job *queued)
{
	queued->output = memfd_create("answer", MFD_CLOEXEC);
	queued->errors = memfd_create("errors", MFD_CLOEXEC);
	queued->since = units_monotonic();
	queued->pid =
		queued->output < 0 || queued->errors < 0 ? -1 : spawn_self(&queued->words, queued->output, queued->errors);
	if (queued->pid < 0) {
		finish(queued, MHD_HTTP_SERVICE_UNAVAILABLE,
			memory_printf("The server cannot start a process: %s.", strerror(errno)));
	}
}

static void limit_time(job *each)
{
	int64_t now = units_monotonic();
	bool late = now - each->since > (each->pid ? RUN_MAX : WAIT_MAX) || now - each->asked > WAIT_MAX + RUN_MAX;
	if (late && each->pid) {
		refuse_for_good(each, TOO_SLOW);
	} else if (late) {
		refuse(each, BUSY);
	} else if (each->pid && !each->yields && (now - each->since > RUN_BRIEF || each->lane == LANE_OWN)) {
		/* By its group, since each thread has a priority of its own. */
		each->yields = setpriority(PRIO_PGRP, (id_t) each->pid, getpriority(PRIO_PROCESS, 0) + JOB_NICENESS) == 0;
	}
}

static void fill_lane(job_lane lane, size_t memory_used)
{
	size_t running = 0, long_running = 0;
	job *latest_long = NULL;
	ARRAY_EACH (each, all) {
		if ((*each)->lane == lane && (*each)->pid) {
			bool is_long = units_monotonic() - (*each)->since > RUN_LONG;
			latest_long = is_long ? *each : latest_long;
			long_running += is_long;
			running++;
		}
	}
	ARRAY_EACH (place, all) {
		job *each = *place;
		/* However large one child is, a new one may try beside it. */
		size_t expected = MAX(each->outgrown + each->outgrown / 4, running > 1 ? MEMORY_USUAL : 0);
		if (each->lane != lane || !is_queued(each) || (running && memory_used + expected > MEMORY_MAX)) {
			continue;
		}
		if (running == children_max[lane] && latest_long && long_running > running / 2) {
			refuse_for_good(latest_long, TOO_SLOW);
			latest_long = NULL;
			running--;
		}
		if (running < children_max[lane]) {
			start(each);
			memory_used += expected;
			running++;
		}
	}
}

bool jobs_tend(void)
{
	ARRAY_EACH (each, all) {
		if ((*each)->pid) {
			collect(*each);
		}
		if (!(*each)->status && (*each)->lane != LANE_NONE) {
			limit_time(*each);
		}
	}
	size_t memory_used = limit_memory();
	for (job_lane lane = 0; lane < LANES; lane++) {
		fill_lane(lane, memory_used);
	}
	bool left = false;
	sweep();
	ARRAY_EACH (each, all) {
		left |= !(*each)->status;
	}
	return left;
}

void jobs_stop(void)
{
	ARRAY_EACH (each, all) {
		(*each)->keep = 0;
		if (!(*each)->status) {
			refuse(*each, "The server is stopping.");
		}
	}
	sweep();
}

static void lower_limit(int resource, rlim_t most)
{
	struct rlimit limit;
	if (getrlimit(resource, &limit) == 0 && limit.rlim_cur > most) {
		limit.rlim_cur = most;
		setrlimit(resource, &limit);
	}
}

void jobs_limit_self(void)
{
	/* When the machine's memory runs out, this goes before the application. */
	int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	if (score >= 0) {
		dprintf(score, "1000");
		close(score);
	}
	parallel_set_threads(MIN(parallel_threads(), THREADS_MAX));
	lower_limit(RLIMIT_CORE, 0);
	lower_limit(RLIMIT_FSIZE, OUTPUT_MAX);
#ifndef __SANITIZE_ADDRESS__ /* which reserves terabytes */
	lower_limit(RLIMIT_DATA, RESERVED_MAX);
#endif
}
