/* The requests that a page can open as flame charts. */
#ifndef SONDE_PAGE_CHARTS_H
#define SONDE_PAGE_CHARTS_H

#include "output/page/operations.h"

#define CHARTS_SLOWEST 100

typedef ARRAY(struct chart) page_charts;

/* Lines up the samples of the aggregate's timelines, and makes the requests count for their label sets. */
page_charts charts_new(aggregate *data, const page_operations *calls, page_contexts *contexts);
/* Coarsens the charts to about `limit` slices in all, and as many bars, and adds their stacks to `used`. */
void charts_fit(page_charts *charts, size_t limit, cells *used);
void charts_write(const page_charts *charts, const page_operations *calls, page_contexts *contexts, page *to);
void charts_free(page_charts *charts);

#endif
