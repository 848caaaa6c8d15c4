/* The children that answer requests. The reading code ends its process on wrong usage, and cannot be interrupted or
 * held to a size, so it never runs in the server. Only the main thread calls these. */
#ifndef SONDE_SERVE_JOBS_H
#define SONDE_SERVE_JOBS_H

#include <stdbool.h>

#include "serve/spawn.h"

/* Beside the command's own: an input has gone, or cannot be opened. */
#define JOB_STATUS_NO_INPUT 4
/* Of a child that works for long. */
#define JOB_NICENESS 5

/* Each has its own children, so that what a page asks every few seconds never waits behind a long read. */
typedef enum {
	LANE_HEAVY,
	LANE_LIGHT,
	LANE_OWN, /* what the server asks by itself */
	LANES,
	LANE_NONE, /* no child is started for it: whoever asked fills in the answer, and limits the wait */
} job_lane;

typedef struct {
	unsigned status; /* of HTTP; 0 until it is done */
	int output; /* a file, with status 200 */
	size_t length;
	const char *type; /* of the output, if it is neither JSON nor a page */
	char *error; /* a sentence, with any other status */
	bool hopeless; /* a moment later it would fail as well */

	/* Private. */
	word_list words;
	job_lane lane;
	int64_t keep; /* how long a good answer serves equal requests; longer if it was costly */
	int64_t asked, since; /* monotonic; the latter is when it began to wait, began to run, or was done */
	size_t outgrown; /* its memory when it had to make room, or 0 */
	pid_t pid; /* while it runs */
	int errors;
	bool yields; /* it has been given a low priority */
	size_t holders;
} job;

/* Takes over the words, and gives an equal job if there is one. The result may be done at once, as when the queue is
 * full. Release it. */
job *jobs_ask(word_list words, job_lane lane, int64_t keep);
/* A child whose answer nobody waits for is killed. */
void jobs_release(job *held);
/* Collects, limits and starts children. Returns whether any are left, which then need another call soon. */
bool jobs_tend(void);
/* Kills all children and fails their jobs. Each is freed with its last release. */
void jobs_stop(void);
/* For the child itself, before it reads. */
void jobs_limit_self(void);

#endif
