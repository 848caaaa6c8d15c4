/* The CPU time that Sonde took in the processes that it recorded, as they measured it. */
#ifndef SONDE_ANALYSIS_OVERHEAD_H
#define SONDE_ANALYSIS_OVERHEAD_H

#include "store/profile.h"

/* In microseconds. Zeroed, nothing was measured. */
typedef struct {
	int64_t times[SELF_COSTS];
	int64_t base_without_hooks; /* the part of SELF_COST_BASE in which the hooks were not measured */
} overhead;

/* It follows filters of time. Any other only chooses the processes. */
overhead overhead_of(const profile *p);
void overhead_add(overhead *to, const overhead *added);

/* Whether any process measured that part. If not, its 0 says nothing. */
bool overhead_has(const overhead *of, self_cost part);
/* Whether there is CPU time enough for the share to be more than noise. */
bool overhead_tells(const overhead *of);
/* Of the CPU time of requests. Without all the hooks, it is a lower bound. */
double overhead_share(const overhead *of);
/* The share and its parts, or NULL unless it tells. The caller frees it. */
char *overhead_describe(const overhead *of);

#endif
