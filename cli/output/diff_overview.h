/* The opening lines of a comparison. */
#ifndef SONDE_OUTPUT_DIFF_OVERVIEW_H
#define SONDE_OUTPUT_DIFF_OVERVIEW_H

#include "analysis/comparison.h"
#include "output/overview.h"

overview overview_of_diff(const comparison *c, const char *const titles[SIDES]);

#endif
