#include "store/spreads.h"

_Static_assert(SONDE_SAMPLE_RETAINED < 16, "an item has four bits for its kind");

/* Until its record comes, a request is outside. */
static uint32_t place_of(spreads *in, uint64_t request_id)
{
	uint64_t *place = map_at(&in->places, request_id);
	if (!*place) {
		ARRAY_PUSH(
			in->pending, (spread_pending){.request = {.role = ROLE_OUTSIDE, .counted = in->counted, .weight = 1}});
		*place = in->pending.count;
	}
	return (uint32_t) (*place - 1);
}

static void describe(spreads *in, uint32_t place, unsigned kind, string_id endpoint, int64_t start)
{
	spread_request *known = &in->pending.items[place].request;
	known->endpoint = endpoint;
	known->start = start;
	known->role = kind == SONDE_REQUEST_JOB ? ROLE_JOB : kind == SONDE_REQUEST_SCRIPT ? ROLE_SCRIPT : ROLE_WEB;
	in->had_job |= kind == SONDE_REQUEST_JOB;
}

/* A source in history has no requests of its own, so these ids are free. */
static uint32_t place_of_group(spreads *in, unsigned kind, string_id endpoint, unsigned group, int64_t time)
{
	size_t known = in->pending.count;
	in->summed = true;
	uint32_t place = place_of(in, MAP_KEY(endpoint, (kind + 1) * PROFILE_GROUPS + group));
	if (place == known && kind != PROFILE_NO_REQUEST) {
		describe(in, place, kind, endpoint, time);
		in->pending.items[place].request.weight = 0;
	}
	return place;
}

static uint32_t owner_of(spreads *in, const profile_sample *sample)
{
	const profile_sum *sum = sample->sum;
	return sum ? place_of_group(in, sum->request_kind, sum->endpoint, sum->group, sample->time)
			   : place_of(in, sample->request_id);
}

static bool have_same_key(const spread_item *a, const spread_item *b)
{
	return a->stack == b->stack && a->kind == b->kind && a->second == b->second && a->operation == b->operation;
}

static void add_item(spreads *to, uint32_t owner, spread_item item)
{
	size_t count = to->items.count;
	if (count && to->owners.items[count - 1] == owner && have_same_key(&to->items.items[count - 1], &item)) {
		sum_add(&to->items.items[count - 1].value, item.value);
	} else if (item.value) {
		ARRAY_PUSH(to->items, item);
		ARRAY_PUSH(to->owners, owner);
		to->pending.items[owner].request.count++;
	}
}

void spreads_begin_segment(spreads *to, const profile *p, const profile_segment *segment)
{
	to->counted = profile_has_probe(p, segment, types[TYPE_OPERATIONS].probe);
}

void spreads_add_sample(spreads *to, measure what, const profile_sample *sample)
{
	unsigned kind = sample->kind;
	if (kind == SONDE_SAMPLE_OPERATION && (what.kinds & (SONDE_KIND(SLEEP) | SONDE_KIND(OPERATION)))) {
		uint32_t owner = owner_of(to, sample);
		add_item(to, owner, (spread_item){sample->stack, kind, 0, sample->operation, sample->values[0]});
		add_item(to, owner, (spread_item){sample->stack, kind, 1, sample->operation, sample->values[1]});
	} else if (kind_is_in(kind, what.kinds)) {
		uint32_t owner = owner_of(to, sample);
		time_weights own = sample_weights(sample);
		weights_add(&to->pending.items[owner].request.weights, &own);
		add_item(to, owner, (spread_item){sample->stack, kind, what.value, 0, sample->values[what.value]});
	} else if (kind == SONDE_SAMPLE_ALLOC && (what.kinds & SONDE_KIND(CPU))) {
		uint32_t owner = owner_of(to, sample);
		sum_add(&to->pending.items[owner].allocated, sample->values[0]);
	}
}

void spreads_add_request(spreads *to, const profile_request *request)
{
	uint32_t place = place_of(to, request->id);
	describe(to, place, request->kind, request->endpoint, request->start);
	to->pending.items[place].request.unfinished = !request->finished;
	to->had_job |= request->had_jobs || request->in_worker;
}

void spreads_add_batch(spreads *to, const profile_batch *batch)
{
	for (unsigned group = 0; group < PROFILE_GROUPS; group++) {
		if (batch->counts[group]) {
			uint32_t place = place_of_group(to, batch->kind, batch->endpoint, group, batch->time);
			to->pending.items[place].request.weight += batch->counts[group];
			to->pending.items[place].hosts |= batch->hosts > 0;
		}
	}
}

/* The samples of a process come in no order: this puts each request's side by side, in one block. */
void spreads_end_process(spreads *to)
{
	for (uint32_t i = 0; i < to->pending.count; i++) {
		add_item(to, i, (spread_item){.kind = SONDE_SAMPLE_ALLOC, .value = to->pending.items[i].allocated});
	}
	spread_item *room = memory_alloc(to->items.count + 1, sizeof(*room));
	ARRAY_PUSH(to->blocks, room);
	size_t first = to->requests.count;
	ARRAY_EACH (each, to->pending) {
		spread_request request = each->request;
		request.items = room;
		request.count = 0;
		/* A source in history holds many processes, of which those that run on may be workers. */
		bool hosts = to->summed ? each->hosts || (to->had_job && !request.weight) : to->had_job;
		request.role = request.role == ROLE_SCRIPT && hosts ? ROLE_HOST : request.role;
		ARRAY_PUSH(to->requests, request);
		room += each->request.count;
	}
	for (size_t i = 0; i < to->items.count; i++) {
		spread_request *owner = &to->requests.items[first + to->owners.items[i]];
		owner->items[owner->count++] = to->items.items[i];
	}
	map_free(&to->places);
	ARRAY_FREE(to->pending);
	ARRAY_FREE(to->items);
	ARRAY_FREE(to->owners);
	to->had_job = to->summed = false;
}

void spreads_merge(spreads *into, spreads *from, const profile_ids *ids)
{
	ARRAY_EACH (request, from->requests) {
		request->endpoint = ids->strings[request->endpoint];
		ARRAY_EACH (item, *request) {
			item->stack = ids->stacks[item->stack];
			item->operation = ids->operations[item->operation];
		}
	}
	ARRAY_MOVE(into->requests, from->requests);
	ARRAY_MOVE(into->blocks, from->blocks);
	spreads_free(from);
}

void spreads_free(spreads *of)
{
	ARRAY_EACH (block, of->blocks) {
		free(*block);
	}
	ARRAY_FREE(of->blocks);
	ARRAY_FREE(of->requests);
	map_free(&of->places);
	ARRAY_FREE(of->pending);
	ARRAY_FREE(of->items);
	ARRAY_FREE(of->owners);
}
