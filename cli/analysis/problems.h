/* What the extension said of its own troubles, in the meta keys `problem.ID`. */
#ifndef SONDE_ANALYSIS_PROBLEMS_H
#define SONDE_ANALYSIS_PROBLEMS_H

#include "store/profile.h"

#define PROBLEMS_SHOWN 8

/* Sentences for people, the most common problem first: up to PROBLEMS_SHOWN, then one for the rest, then NULL. The
 * caller frees each, and the list. */
char **problems_describe(profile *p);

#endif
