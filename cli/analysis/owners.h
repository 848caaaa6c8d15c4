/* Whom a stack is charged to. docs/reports.md has the rule. */
#ifndef SONDE_ANALYSIS_OWNERS_H
#define SONDE_ANALYSIS_OWNERS_H

#include "analysis/call_tree.h"

/* For what the engine does with no code running. */
#define OWNER_ENGINE "PHP"

/* The owner's name, by stack id. The caller frees it. */
string_id *owners_locate(profile *p);
/* Keys are the owners' names, ranked by `self`, which they are charged with. `total` has all that has a frame of
 * theirs. */
ranking owners_costs(const call_tree *of);

#endif
