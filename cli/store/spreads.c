#include "store/spreads.h"

_Static_assert(SONDE_SAMPLE_RETAINED < 16, "an item has four bits for its kind");

/* Until its record comes, a request is outside. */
static uint32_t place_of(spreads *in, uint64_t request_id)
{
	uint64_t *place = map_at(&in->places, request_id);
	if (!*place) {
		ARRAY_PUSH(in->pending, (spread_pending){.request = {.role = ROLE_OUTSIDE, .counted = in->counted}});
		*place = in->pending.count;
	}
	return (uint32_t) (*place - 1);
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
		uint32_t owner = place_of(to, sample->request_id);
		add_item(to, owner, (spread_item){sample->stack, kind, 0, sample->operation, sample->values[0]});
		add_item(to, owner, (spread_item){sample->stack, kind, 1, sample->operation, sample->values[1]});
	} else if (kind_is_in(kind, what.kinds)) {
		add_item(to, place_of(to, sample->request_id),
			(spread_item){sample->stack, kind, what.value, 0, sample->values[what.value]});
	} else if (kind == SONDE_SAMPLE_ALLOC && (what.kinds & SONDE_KIND(CPU))) {
		uint32_t owner = place_of(to, sample->request_id);
		sum_add(&to->pending.items[owner].allocated, sample->values[0]);
	}
}

void spreads_add_request(spreads *to, const profile_request *request)
{
	uint32_t place = place_of(to, request->id);
	spread_request *known = &to->pending.items[place].request;
	bool job = request->kind == SONDE_REQUEST_JOB;
	known->endpoint = request->endpoint;
	known->start = request->start;
	known->role = job ? ROLE_JOB : request->kind == SONDE_REQUEST_SCRIPT ? ROLE_SCRIPT : ROLE_WEB;
	to->had_job |= job;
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
		request.role = request.role == ROLE_SCRIPT && to->had_job ? ROLE_HOST : request.role;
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
	to->had_job = false;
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
