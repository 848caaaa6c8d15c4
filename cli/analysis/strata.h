/* The requests of two sides, sorted into groups of like with like. docs/diff.md gives the rules. */
#ifndef SONDE_ANALYSIS_STRATA_H
#define SONDE_ANALYSIS_STRATA_H

#include "analysis/side.h"

/* With fewer requests, their spread says little about the next one. */
#define STRATA_REQUESTS_MIN 10

typedef struct {
	string_id name; /* of the endpoint, in the names of the comparison */
	spread_role role;
	ARRAY(const spread_request *) requests[SIDES]; /* of a compared one, in the order of time */
	size_t sizes[SIDES]; /* how many those stand for */
	size_t counted[SIDES]; /* those that had the probe `operations` */
	bool overflow; /* it stands for the endpoints past the limit on a label's values */
	bool pooled; /* it is unmatched, and compared in a group of such */
} stratum;

typedef ARRAY(stratum) stratum_list;

typedef struct {
	stratum_list compared; /* the endpoints that both sides have, and then groups that have no name */
	size_t endpoints; /* how many the former are */
	stratum_list unmatched; /* those of one side, the overflow, and runs around jobs that are not the same */
	double divisors[SIDES]; /* a side's requests, or else its runs, or else 1 */
	bool per_request, by_run; /* the latter: no side has a web request or job */
	bool same_mix; /* nothing is unmatched, and each endpoint has the same share on both sides */
	bool replayed; /* both sides did the same work, as a test suite does and traffic does not */
} strata;

strata strata_new(const side sides[SIDES], profile *names);
void strata_free(strata *of);

/* Whether its requests are what "per request" counts. */
bool strata_counts(const strata *in, const stratum *of);

/* Mantel and Haenszel's weight. It is the share in both mixes if those agree, and it is small where either side has
 * seen little of the endpoint. */
static inline double stratum_weight(double before, double after)
{
	return before * after / (before + after);
}

static inline size_t stratum_fewest(const stratum *of)
{
	return MIN(of->sizes[BEFORE], of->sizes[AFTER]);
}

#endif
