/* The page of a report. It holds every type, and opens with the query's. */
#ifndef SONDE_PAGE_REPORT_H
#define SONDE_PAGE_REPORT_H

#include "output/page/source.h"
#include "read/query.h"

/* What a second read must keep for the page, given what the first one found. */
aggregate_shape page_report_shape(const aggregate *first);
/* The words come from the analysis of the first read, and the graphs from the second. Has said why if it fails. */
bool page_write_report(
	const char *path, const analysis *a, aggregate *detail, const query *what, const page_options *options);

#endif
