/* Counts each byte of the recordings once, with a cursor for each segment, and notices what went uncounted. */
#ifndef SONDE_SERVE_METRICS_FOLLOW_H
#define SONDE_SERVE_METRICS_FOLLOW_H

#include "serve/metrics_count.h"

/* Times are nanoseconds since 1970. */
typedef struct {
	int64_t began; /* the first read */
	int64_t scanned; /* the last */
	int64_t written; /* the latest write to any recording that was ever seen, or 0 */
	int64_t damaged; /* files, now */
	int64_t evicted; /* recordings with a part that was not counted, at least */
} metrics_state;

/* Zero it, and set the inputs and any options of the catalog. */
typedef struct {
	char *const *inputs;
	size_t input_count;
	metrics_counter counter;
	metrics_state state;
	catalog catalog;

	/* Private. */
	ARRAY(struct metrics_cursor) cursors;
	map places; /* by the hash of a segment's id: its cursor's index + 1 */
	map sequences; /* by the hash of a process's id: the number of its next segment */
	uint64_t scans;
	int64_t covered; /* what was written until then has been counted, or counted as lost */
} metrics_follower;

/* Counts what is new. Returns false, having said why, if an input cannot be read. */
bool metrics_follow(metrics_follower *spool);
void metrics_follower_free(metrics_follower *spool);

#endif
