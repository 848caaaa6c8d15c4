/* The page of a comparison. */
#ifndef SONDE_PAGE_DIFF_H
#define SONDE_PAGE_DIFF_H

#include "analysis/comparison.h"
#include "output/page/page.h"

/* Reorders the comparison's functions. Has said why if it fails. */
bool page_write_diff(const char *path, comparison *c, const char *const titles[SIDES], const filter *only);

#endif
