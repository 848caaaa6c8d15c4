/* Tells which functions of two profiles are the same, although a deploy has moved files and lines. */
#ifndef SONDE_ANALYSIS_MATCH_H
#define SONDE_ANALYSIS_MATCH_H

#include "analysis/side.h"
#include "analysis/costs.h"

/* Adds each side's functions to `names`, a matching pair as one that has the later name. Gives their ids there, by
 * their ids in the side; the caller frees both. */
void match_functions(profile *names, const call_tree sides[SIDES], function_id *ids[SIDES]);

#endif
