/* The Overview's endpoints: those that the page can select, and one row for all others. */
#ifndef SONDE_PAGE_ENDPOINTS_H
#define SONDE_PAGE_ENDPOINTS_H

#include "analysis/analysis.h"
#include "output/page/contexts.h"

/* An object with `endpoints` and `latencyBounds`. The contexts must have been chosen. */
json_t *page_endpoints_json(const analysis *a, const page_contexts *contexts);

#endif
