/* What each operation costs, and who asks for it. */
#ifndef SONDE_ANALYSIS_OPERATION_COSTS_H
#define SONDE_ANALYSIS_OPERATION_COSTS_H

#include "store/aggregate.h"

typedef struct {
	operation_id id;
	string_id name; /* for people: the text, with the kind or the target where the text alone does not tell */
	int64_t count, time, errors;
	int64_t most; /* calls in one request */
	ranking sites; /* by the frame that asks: `self` is its calls and `total` their time, by which they are ranked */
} operation_cost;

typedef struct {
	int64_t count, time;
} operation_sums;

typedef struct {
	ARRAY(operation_cost) all; /* by time, the most first */
	map askers; /* by a stack of the aggregate's operations: the frame that asks */
	map by_endpoint; /* private: by MAP_KEY(endpoint, kind), the index in `sums` + 1 */
	ARRAY(operation_sums) sums;
} operation_costs;

operation_costs operation_costs_new(const aggregate *of);
void operation_costs_free(operation_costs *of);
operation_sums operation_costs_of_endpoint(const operation_costs *in, string_id name, sonde_operation_kind kind);

#endif
