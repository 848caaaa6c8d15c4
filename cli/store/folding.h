/* Makes one endpoint of those that differ only in a path position with many rarely seen values, such as a slug.
 * docs/reports.md has the rule. */
#ifndef SONDE_STORE_FOLDING_H
#define SONDE_STORE_FOLDING_H

#include "store/aggregate.h"

#define FOLDING_WILDCARD "{*}"

/* Takes over a finished aggregate that has KEEP_OVERVIEW, and returns it or its successor. The profile stays. */
aggregate *folding_apply(aggregate *of);
/* Whether a recorded endpoint has this name, in which a wildcard stands for any one component of the path. */
bool folding_matches(const char *name, const char *recorded);

#endif
