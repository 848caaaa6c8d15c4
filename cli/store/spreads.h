/* What each request spent, by stack and operation. A comparison takes its noise from the spread between requests, and
 * which stacks make a function is known only once both sides are read, so no sums will do. A zeroed set is empty. */
#ifndef SONDE_STORE_SPREADS_H
#define SONDE_STORE_SPREADS_H

#include "store/visitor.h"

typedef enum {
	ROLE_WEB,
	ROLE_JOB,
	ROLE_SCRIPT,
	ROLE_HOST, /* a command-line run that went on to do jobs */
	ROLE_OUTSIDE, /* what a process did in no request, or in one that the filters did not pass */
} spread_role;

/* One value of a sample, never 0. */
typedef struct {
	stack_id stack;
	uint32_t kind : 4, second : 1, operation : 27;
	int64_t value;
} spread_item;

typedef struct {
	string_id endpoint;
	uint8_t role;
	bool counted; /* by the probe `operations` */
	bool unfinished;
	uint32_t count;
	int64_t start;
	int64_t weight; /* 1, or the requests of a group in history: 0 if they all began before its time */
	spread_item *items; /* without a stack, one has all that the request allocated */
	time_weights weights; /* of its part of the measure */
} spread_request;

typedef struct {
	spread_request request;
	int64_t allocated;
	bool hosts; /* of a group in history */
} spread_pending;

typedef struct {
	ARRAY(spread_request) requests; /* in the order of reading */

	/* Private. */
	ARRAY(spread_item *) blocks;
	/* Of the current process. */
	map places; /* by request id: the index in `pending` + 1 */
	ARRAY(spread_pending) pending;
	ARRAY(spread_item) items;
	ARRAY(uint32_t) owners; /* by item: the index in `pending` */
	bool counted, had_job, summed;
} spreads;

static inline bool spread_item_is_of(const spread_item *item, measure what)
{
	return kind_is_in(item->kind, what.kinds) && item->second == what.value;
}

void spreads_begin_segment(spreads *to, const profile *p, const profile_segment *segment);
/* Keeps the sample's part of the measure, and what helps to explain that: operations, and allocation. */
void spreads_add_sample(spreads *to, measure what, const profile_sample *sample);
void spreads_add_request(spreads *to, const profile_request *request);
void spreads_add_batch(spreads *to, const profile_batch *batch);
void spreads_end_process(spreads *to);
/* Frees `from`. */
void spreads_merge(spreads *into, spreads *from, const profile_ids *ids);
void spreads_free(spreads *of);

#endif
