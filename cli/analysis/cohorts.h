/* Some slow and some ordinary requests of a few endpoints, with their raw samples. Which requests are slow is known
 * only after a first read, so this is a second. */
#ifndef SONDE_ANALYSIS_COHORTS_H
#define SONDE_ANALYSIS_COHORTS_H

#include "analysis/operation_costs.h"
#include "read/reader.h"

/* The slowest twentieth is the tail, so fewer requests have none. */
#define COHORTS_TAIL_PARTS 20

enum {
	ORDINARY, /* the middle half, by duration */
	SLOW,
	COHORTS,
};

typedef struct {
	const endpoint *endpoint; /* of the first read */
	ARRAY(const timeline *) members[COHORTS]; /* the slowest first; a random few hundred, where there are more */
} cohort_pair;

typedef struct {
	aggregate *data;
	operation_costs operations;
	ARRAY(cohort_pair) pairs;
} cohorts;

typedef ARRAY(const endpoint *) endpoint_list;

/* The endpoints that have a tail, the one that loses the most time in it first. */
endpoint_list cohorts_rank_tails(const requests *of);
size_t cohorts_tail_size(const endpoint *of);
/* By how much its tail's durations, in all, exceed the median. */
int64_t cohorts_tail_excess(const endpoint *of);

/* A pair for each endpoint. `first` was read from `from` with `only`. The slow requests are the tail, or else the one
 * that `subject` names. */
cohorts cohorts_read(
	const aggregate *first, endpoint_list wanted, const request_id *subject, const catalog *from, const filter *only);
void cohorts_free(cohorts *of);

#endif
