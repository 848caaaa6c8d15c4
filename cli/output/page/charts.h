/* The requests that a page can open as flame charts: the slowest of all, of each endpoint and of each bucket of time,
 * so that most selections have some. */
#ifndef SONDE_PAGE_CHARTS_H
#define SONDE_PAGE_CHARTS_H

#include "output/page/axis.h"
#include "output/page/contexts.h"
#include "output/page/tree.h"
#include "store/visitor.h"

/* A zeroed set is empty. */
typedef struct {
	ARRAY(struct html_chart *) all;
	map in_process; /* request id: the index + 1 of its chart, or NO_CHART */
	size_t count_after_pruning;
	/* The durations that a new request must beat. */
	int64_t bar;
	map endpoint_bars, bucket_bars;
} html_charts;

/* The axis must not be empty. */
void html_charts_add_request(html_charts *charts, const html_axis *axis, const profile_request *request);
void html_charts_add_sample(html_charts *charts, const html_axis *axis, const profile_sample *sample);
void html_charts_add_event(html_charts *charts, const html_axis *axis, const profile_event *event);
void html_charts_end_process(html_charts *charts, const html_axis *axis);

/* Ends the growth, and makes the requests count for their label sets. */
void html_charts_settle(html_charts *charts, const html_axis *axis, html_contexts *contexts);
/* Coarsens the charts to about `limit` slices in all, and uses their stacks. */
void html_charts_fit(html_charts *charts, size_t limit, html_tree *tree);
void html_charts_write(
	const html_charts *charts, const html_axis *axis, const html_tree *tree, html_contexts *contexts, html_page *page);
void html_charts_free(html_charts *charts);

#endif
