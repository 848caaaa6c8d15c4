/* The opening lines of a comparison. */
#ifndef SONDE_OUTPUT_DIFF_OVERVIEW_H
#define SONDE_OUTPUT_DIFF_OVERVIEW_H

#include "analysis/endpoint_changes.h"
#include "output/overview.h"

overview overview_of_diff(const verdict *v, const char *const titles[SIDES]);
overview overview_of_endpoints(const comparison *c, const endpoint_changes *each, const char *const titles[SIDES]);

#endif
