/* Reasons not to take a report at face value. */
#ifndef SONDE_ANALYSIS_CAVEATS_H
#define SONDE_ANALYSIS_CAVEATS_H

#include "analysis/analysis.h"

#define CAVEATS_SAMPLES_ENOUGH 100

typedef struct {
	const char *code; /* stable, for scripts */
	char *text;
} caveat;

typedef ARRAY(caveat) caveats;

caveats caveats_new(const analysis *a, profile_type type);
void caveats_free(caveats *of);
/* Whether much of the time went to waiting for a CPU. */
bool caveats_is_overloaded(const analysis *a);

/* Not so for what is counted, for exceptions, which are exact while they are rare, nor for heaps, whose entries each
 * sum many samples. */
static inline bool caveats_samples_tell(profile_type type)
{
	return type != TYPE_EXCEPTIONS && !type_is_level(type) && !type_is_counted(type);
}

/* How many points a share may be off by chance: the widest 95% interval for the samples, and for history's thinning. */
double caveats_margin(const profile *p, profile_type type);

#endif
