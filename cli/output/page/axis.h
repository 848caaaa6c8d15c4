/* The report's span of time, cut into a few hundred buckets. It grows during the read. Each width is a multiple of the
 * ones before, so what fell into one bucket stays together. */
#ifndef SONDE_PAGE_AXIS_H
#define SONDE_PAGE_AXIS_H

#include <stdint.h>

#define HTML_AXIS_BUCKETS_MAX 400

/* A zeroed axis is empty, and has no width until it includes a time. */
typedef struct {
	int64_t first, last, width;
} html_axis;

void html_axis_include(html_axis *axis, int64_t time);

/* The start of the time's bucket. */
int64_t html_axis_floor(const html_axis *axis, int64_t time);
/* The time's bucket, or the nearest one. */
int64_t html_axis_bucket(const html_axis *axis, int64_t time);

#endif
