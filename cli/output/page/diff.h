/* The page of a comparison. */
#ifndef SONDE_PAGE_DIFF_H
#define SONDE_PAGE_DIFF_H

#include "analysis/verdict.h"
#include "output/page/page.h"

/* Reorders the verdict's functions. Has said why if it fails. */
bool page_write_diff(const char *path, verdict *v, const char *const titles[SIDES], const filter *only, page_form form);

#endif
