/* The last seconds of a spool, read anew for each frame so that memory does not grow with the time watched. */
#ifndef SONDE_ANALYSIS_WINDOW_H
#define SONDE_ANALYSIS_WINDOW_H

#include "read/query.h"
#include "analysis/analysis.h"

typedef struct {
	const profile_request *request;
	stack_id stack; /* where it was last seen, or 0 */
	unsigned state;
	operation_id operation; /* that it was in then, or 0 */
} running_request;

typedef struct {
	const query *what;
	int64_t length;
	bool only_running; /* nothing but `running` is wanted. Set these three, and zero the rest. */

	analysis a; /* of the last read; a.p is NULL before the first */
	int64_t time; /* of that read */
	int64_t covered; /* how much of the length has data */
	ARRAY(running_request) running; /* right now, and for a while: requests and jobs, longest first, then scripts */

	catalog files;
	ARRAY(struct window_scan) scans; /* earlier lengths of the segments, oldest first */
} window;

/* Returns false, having said why, if an input is missing. */
bool window_read(window *w, profile_type type);
void window_free(window *w);

#endif
