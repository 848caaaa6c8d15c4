#include "archive/pace.h"

#include "history/schema.h"

#define PAUSE_MIN NS_PER_SECOND
/* So many passes fit into the time that a recording stays in the spool. */
#define PASSES_IN_A_TURNOVER 4

/* A spool that has evicted nothing yet may still be filling fast, so the passes begin close together. */
int64_t pace_choose(int64_t last, const gap_list *evictions, int64_t now)
{
	int64_t pause = MIN(MAX(2 * last, PAUSE_MIN), HISTORY_MINUTE);
	ARRAY_EACH (gap, *evictions) {
		if (gap->cause != SONDE_GAP_AGE && gap->evicted > now - HISTORY_HOUR) {
			pause = MIN(pause, MAX((gap->evicted - gap->until) / PASSES_IN_A_TURNOVER, PAUSE_MIN));
		}
	}
	return pause;
}

/* Passes come just after a minute ends, so that most minutes are one block, and two archivers wake together. */
int64_t pace_time_to_next(int64_t pause, int64_t now)
{
	return pause < HISTORY_MINUTE ? pause : pause - (now - NS_PER_SECOND) % pause;
}
