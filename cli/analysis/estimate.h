/* How parts of a program differ between two sides at one mix of endpoints, and how much of that chance could give,
 * from the spread between requests. docs/diff.md gives the method. */
#ifndef SONDE_ANALYSIS_ESTIMATE_H
#define SONDE_ANALYSIS_ESTIMATE_H

#include "analysis/strata.h"

/* Sums of doubles that differ by a smaller share are equal. */
#define ESTIMATE_ROUNDING 1e-11

/* Some strata: all that are compared, or one endpoint. */
typedef struct {
	const strata *in;
	const stratum *items;
	size_t count;
} scope;

typedef struct {
	uint32_t part, next; /* part 0 is nothing; `next` is a lower link, and link 0 ends a chain */
} part_link;

/* Which parts a value belongs to: all on the chain of links that starts at its stack or operation. */
typedef struct {
	measure what;
	bool by_operation;
	const uint32_t *starts[SIDES]; /* NULL makes everything part 1 */
	const part_link *links;
	size_t parts; /* one more than the highest */
	const bool *ignored[SIDES]; /* by operation, or NULL */
} partition;

/* Per request. */
typedef struct {
	double before, after;
	double expected; /* BEFORE's, at the speed that the machine had AFTER */
	double cpu; /* the part of BEFORE's that is time on the CPU */
	double variance; /* of `after - expected` */
	double shakiness; /* Satterthwaite's sum of variance^2 / degrees of freedom */
	double in_spells; /* private: the deviation that comes from spells of time */
} estimate;

typedef struct estimate_sums estimate_sums;

/* It can be filled again and again, in time that depends on the scope alone. */
typedef struct {
	partition by;
	estimate *parts;
	ARRAY(uint32_t) met; /* the parts that are not zero */
	estimate_sums *sums; /* private */
} estimates;

estimates estimates_new(partition by);
/* `factor` is the machine's, for BEFORE's time on the CPU. */
void estimates_fill(estimates *to, scope over, double factor);
void estimates_free(estimates *of);

/* Of one part that is all of the measure. */
estimate estimate_of_all(measure what, scope over, double factor);
/* The chance of so large a change, either way, if the code is the same. */
double estimate_chance(estimate of);

static inline scope scope_of_all(const strata *in)
{
	return (scope){in, in->compared.items, in->compared.count};
}

/* What each of a stratum's requests on one side is multiplied by, to give a value per request of the scope. `total` is
 * from scope_weight. With `counted`, both count only the requests that had the probe `operations`. */
double scope_share(scope over, const stratum *of, int which, double total, bool counted);
double scope_weight(scope over, bool counted);

#endif
