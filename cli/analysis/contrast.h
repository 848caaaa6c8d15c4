/* What slow requests spent their time on, beside what ordinary ones did. No time is in two causes, unless calls
 * overlap. */
#ifndef SONDE_ANALYSIS_CONTRAST_H
#define SONDE_ANALYSIS_CONTRAST_H

#include "analysis/cohorts.h"

typedef enum {
	CAUSE_OPERATION, /* as timed */
	CAUSE_CODE, /* a function with what it calls, less the other causes in it; as sampled, like the next three */
	CAUSE_GC,
	CAUSE_COMPILATION,
	CAUSE_QUEUE,
} cause_kind;

/* Its ids are of the cohorts' profile. */
typedef struct {
	cause_kind kind;
	string_id name;
	operation_id operation;
	frame_id site; /* or 0 */
	double time[COHORTS], calls[COHORTS]; /* per request */
	double self; /* of a function: how much of the subject is its own, and not its callees' */
	int64_t start; /* the earliest, from the start of a slow request */
	/* The slow requests that owe it over half of their extra time, and how much that is in all. */
	int64_t leads, lead_time;
} cause;

typedef struct {
	const cohort_pair *pair;
	double durations[COHORTS]; /* means */
	double usual_extra; /* their difference, were the slowest as slow as the next: one outlier cannot swell it */
	bool distinct; /* the slow ones took longer by more than a sample could hide; else there are no extras */
	ARRAY(cause) causes;
} contrast;

typedef enum {
	CONTRAST_EXTRA, /* what the slow ones took longer for, the largest first */
	CONTRAST_STORY, /* all that they spent time on, in its order */
} contrast_subject;

/* A function is a cause if it has at least the share `grain` of the subject, and its callees have not. Causes of under
 * a fifth of that are left out. Free `causes`. */
contrast contrast_new(const cohorts *in, const cohort_pair *pair, contrast_subject subject, double grain);

/* NULL if there is no slow request. */
static inline const profile_request *contrast_slowest(const contrast *of)
{
	return of->pair->members[SLOW].count ? &of->pair->members[SLOW].items[0]->request : NULL;
}

static inline double cause_extra(const cause *of)
{
	return of->time[SLOW] - of->time[ORDINARY];
}

#endif
