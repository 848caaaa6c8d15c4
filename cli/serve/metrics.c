#include "serve/metrics.h"

#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "serve/jobs.h"
#include "serve/metrics_follow.h"
#include "serve/metrics_text.h"

/* Reading earns a tenth of the time that passes, and may save up what ten seconds earn. */
#define PARTS_OF_A_CORE 10
#define SAVINGS_MAX (10 * NS_PER_SECOND)
/* A scrape waits this long for the next read to be due, and otherwise gets the last one's text. */
#define PATIENCE (250 * NS_PER_MS)
/* So that one large read, after a long time without scrapes, does not leave the next ones without news. */
#define PAUSE_MAX (30 * NS_PER_SECOND)

static int64_t cpu_time(void)
{
	struct timespec used;
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return used.tv_sec * NS_PER_SECOND + used.tv_nsec;
}

/* Returns when the next read is due, on the monotonic clock. */
static int64_t renew_text(metrics_follower *spool, buffer *text, int64_t due)
{
	int64_t began = units_monotonic(), cpu = cpu_time();
	bool is_first = !spool->state.began;
	buffer_truncate(text, 0);
	if (metrics_follow(spool)) {
		metrics_write_text(text, &spool->counter, &spool->state);
	}
	int64_t price = is_first ? 0 : PARTS_OF_A_CORE * (cpu_time() - cpu);
	return MIN(MAX(due, began - SAVINGS_MAX) + price, units_monotonic() + PAUSE_MAX);
}

void metrics_answer(char *const *inputs, size_t count)
{
	metrics_follower spool = {.inputs = inputs, .input_count = count, .catalog.quiet = true};
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + JOB_NICENESS);
	buffer text = {0};
	int64_t due = units_monotonic() - SAVINGS_MAX;
	for (char asked; read(STDOUT_FILENO, &asked, 1) == 1;) {
		int64_t wait = due - units_monotonic();
		if (wait <= PATIENCE) {
			usleep((useconds_t) (MAX(wait, 0) / NS_PER_US));
			due = renew_text(&spool, &text, due);
		}
		fwrite(buffer_text(&text), 1, text.length + 1, stdout);
		fflush(stdout);
	}
	buffer_free(&text);
	metrics_follower_free(&spool);
}
