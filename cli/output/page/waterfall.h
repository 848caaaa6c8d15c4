/* The operations of one request over time: a bar for each run of calls of one operation from one line. */
#ifndef SONDE_PAGE_WATERFALL_H
#define SONDE_PAGE_WATERFALL_H

#include "output/page/operations.h"

typedef struct {
	ARRAY(timeline_run) bars; /* the stack is the site, and times count from the request's start */
	int64_t gap; /* the longest pause that is bridged */
	bool joined; /* bars were joined over longer pauses than a run has */
	int64_t queries, calls_left_out;
} waterfall;

waterfall waterfall_new(const timeline *of, const page_operations *all);
/* Joins bars, and then leaves out the shortest, until at most `limit` are left. Adds their stacks to `used`. */
void waterfall_fit(waterfall *of, int64_t duration, size_t limit, cells *used);
/* Adds seven numbers for each bar to the open column, and returns the members for its request. */
json_t *waterfall_write(waterfall *of, const page_operations *all, page *to);

#endif
