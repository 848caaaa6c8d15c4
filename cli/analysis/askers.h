/* The line that asks for an operation, which is seldom the one that calls the built-in. docs/operations.md has the
 * rule. */
#ifndef SONDE_ANALYSIS_ASKERS_H
#define SONDE_ANALYSIS_ASKERS_H

#include "store/operations.h"

/* A frame for each stack of the calls. */
map askers_find(const profile *p, const operations *of);

#endif
