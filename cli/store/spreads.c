#include "store/spreads.h"

static void add(spread_table *to, uint64_t group, operation_spread added)
{
	uint64_t *place = map_at(&to->places, MAP_KEY(group, added.operation));
	*place = *place ? *place : to->count + 1;
	operation_spread *known = ARRAY_AT(*to, *place - 1);
	known->endpoint = added.endpoint;
	known->operation = added.operation;
	for (size_t i = 0; i < 2; i++) {
		sum_add(&known->sums[i], added.sums[i]);
		known->squares[i] += added.squares[i];
	}
}

static void free_table(spread_table *of)
{
	ARRAY_FREE(*of);
	map_free(&of->places);
}

void spreads_add(spreads *to, const profile_sample *sample)
{
	if (sample->request && sample->request->kind != SONDE_REQUEST_SCRIPT) {
		add(&to->by_request, sample->request_id,
			(operation_spread){
				sample->request->endpoint, sample->operation, .sums = {sample->values[0], sample->values[1]}});
	}
}

void spreads_end_process(spreads *to)
{
	ARRAY_EACH (each, to->by_request) {
		for (size_t i = 0; i < 2; i++) {
			each->squares[i] = (__int128) each->sums[i] * each->sums[i];
		}
		add(&to->by_endpoint, each->endpoint, *each);
	}
	free_table(&to->by_request);
}

void spreads_merge(spreads *into, spreads *from, const profile_ids *ids)
{
	ARRAY_EACH (each, from->by_endpoint) {
		each->endpoint = ids->strings[each->endpoint];
		each->operation = ids->operations[each->operation];
		add(&into->by_endpoint, each->endpoint, *each);
	}
	spreads_free(from);
}

void spreads_free(spreads *of)
{
	free_table(&of->by_endpoint);
	free_table(&of->by_request);
}
