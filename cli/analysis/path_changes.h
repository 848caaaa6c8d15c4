/* Who keeps the memory on the two sides of a comparison, in one set of rows. */
#ifndef SONDE_ANALYSIS_PATH_CHANGES_H
#define SONDE_ANALYSIS_PATH_CHANGES_H

#include "analysis/difference.h"
#include "analysis/side.h"

typedef struct {
	char *path, *brief_path; /* as in a retainer */
	difference bytes;
} path_change;

typedef ARRAY(path_change) path_changes;

/* The largest change first. `stacks` gives, by a side's own stack, that of `names`. */
path_changes path_changes_new(const side sides[SIDES], profile *names, stack_id *const stacks[SIDES]);
void path_changes_free(path_changes *of);

#endif
