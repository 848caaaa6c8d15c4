#include "archive/pace.h"

#include "history/schema.h"

#define PAUSE_MIN NS_PER_SECOND
/* Each pass reads again the names and stacks of the files that still grow, which tells on a busy server. A still
 * longer pause would take more memory, and keep views of history further behind. */
#define BUSY_MINUTES 2
#define BUSY_INFLOW (8 << 20)
/* So many passes fit into the time that a recording stays in the spool. */
#define PASSES_IN_A_TURNOVER 4

static int64_t longest_pause(const pace *of)
{
	bool busy = of->inflow > BUSY_INFLOW, roomy = of->held >= of->inflow * BUSY_MINUTES * PASSES_IN_A_TURNOVER;
	return (busy && roomy ? BUSY_MINUTES : 1) * HISTORY_MINUTE;
}

/* A spool that has evicted nothing yet may still be filling fast, so the passes begin close together. */
void pace_choose(pace *of, const gap_list *evictions, int64_t now)
{
	int64_t pause = MIN(MAX(2 * of->pause, PAUSE_MIN), longest_pause(of));
	ARRAY_EACH (gap, *evictions) {
		if (gap->cause != SONDE_GAP_AGE && gap->evicted > now - HISTORY_HOUR) {
			pause = MIN(pause, MAX((gap->evicted - gap->until) / PASSES_IN_A_TURNOVER, PAUSE_MIN));
		}
	}
	of->pause = pause < HISTORY_MINUTE ? pause : pause - pause % HISTORY_MINUTE;
}

/* Passes come just after a minute ends, so that most minutes are one block, and two archivers wake together. */
int64_t pace_time_to_next(const pace *of, int64_t now)
{
	return of->pause < HISTORY_MINUTE ? of->pause : of->pause - (now - NS_PER_SECOND) % of->pause;
}
