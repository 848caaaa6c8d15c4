/* What each operation costs, and who asks for it. */
#ifndef SONDE_ANALYSIS_OPERATION_COSTS_H
#define SONDE_ANALYSIS_OPERATION_COSTS_H

#include "analysis/coverage.h"

typedef struct {
	operation_id id;
	string_id name; /* for people: the text, with the kind or the target where the text alone does not tell */
	int64_t count, time, errors;
	int64_t most; /* calls in one request */
	ranking sites; /* by the frame that asks: `self` is its calls and `total` their time, by which they are ranked */
	size_t asker_count; /* the sites with calls: the others only fetch a result */
	frame_id asker; /* the first of those, or else of all */
} operation_cost;

typedef struct {
	int64_t count, time;
} operation_sums;

typedef struct {
	ARRAY(operation_cost) all; /* by time, the most first */
	operation_sums kinds[SONDE_OPERATION_KINDS], whole;
	coverage seen;
	map askers; /* by a stack of the aggregate's operations: the frame that asks */
	map by_endpoint; /* private: by MAP_KEY(endpoint, kind), the index in `sums` + 1 */
	ARRAY(operation_sums) sums;
} operation_costs;

operation_costs operation_costs_new(const aggregate *of);
void operation_costs_free(operation_costs *of);
operation_sums operation_costs_of_endpoint(const operation_costs *in, string_id name, sonde_operation_kind kind);

/* For wall, cpu, wait and operations. */
static inline bool operation_costs_have(profile_type type)
{
	return type_is_time(type) || type == TYPE_OPERATIONS;
}

/* Whether a view of the type lists operations unasked. Their time is wall time, and mostly waiting. */
static inline bool operation_costs_bear_on(profile_type type)
{
	return operation_costs_have(type) && type != TYPE_CPU;
}

/* The type's value by the operations' names, ranked. Wall time is as timed, and its parts are as sampled. */
ranking operation_costs_by_name(const operation_costs *in, const aggregate *of, profile_type type);
/* Keys are places in `all`, ranked by calls for the type `operations`, and else by time. */
ranking operation_costs_rank(const operation_costs *in, profile_type type);

#endif
