#include "analysis/cohorts.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define MEMBERS_WANTED 400

typedef struct {
	int64_t least, most; /* of the duration */
	uint64_t one_in;
} band;

typedef struct {
	band bands[COHORTS];
} endpoint_bands;

/* Reading threads share it, each with a profile of its own, so endpoints go by the hashes of their names. */
typedef struct {
	map places; /* the index + 1 */
	ARRAY(endpoint_bands) endpoints;
	const request_id *subject;
} choice;

size_t cohorts_tail_size(const endpoint *of)
{
	size_t count = of->durations.count;
	return count < COHORTS_TAIL_PARTS ? 0 : (count + COHORTS_TAIL_PARTS - 1) / COHORTS_TAIL_PARTS;
}

int64_t cohorts_tail_excess(const endpoint *of)
{
	size_t size = cohorts_tail_size(of);
	__int128 excess = durations_sum_of_longest(&of->durations, size) - (__int128) size * endpoint_percentile(of, 50);
	return (int64_t) MAX(excess, 0);
}

endpoint_list cohorts_rank_tails(const requests *of)
{
	ranking places = {0};
	for (size_t i = 0; i < of->endpoints.count; i++) {
		if (cohorts_tail_size(&of->endpoints.items[i])) {
			ranking_at(&places, i)->self = cohorts_tail_excess(&of->endpoints.items[i]);
		}
	}
	ranking_sort_by_self(&places);
	endpoint_list ranked = {0};
	ARRAY_EACH (row, places.rows) {
		ARRAY_PUSH(ranked, &of->endpoints.items[row->key]);
	}
	ranking_free(&places);
	return ranked;
}

static uint64_t hash_of(const profile *p, string_id name)
{
	const char *text = profile_string(p, name);
	return XXH3_64bits(text, strlen(text));
}

static endpoint_bands bands_of(const endpoint *of)
{
	size_t count = of->durations.count, tail = cohorts_tail_size(of);
	band ordinary = {durations_at_least(&of->durations, endpoint_percentile(of, 25)),
		durations_at_most(&of->durations, endpoint_percentile(of, 75)), count / 2 / MEMBERS_WANTED + 1};
	int64_t least = tail ? durations_at_least(&of->durations, durations_at(&of->durations, count - tail)) : INT64_MAX;
	least = MAX(least, ordinary.most + 1);
	return (endpoint_bands){{ordinary, {least, INT64_MAX, tail / MEMBERS_WANTED + 1}}};
}

static choice choose(const aggregate *first, endpoint_list wanted, const request_id *subject)
{
	choice made = {.subject = subject};
	ARRAY_EACH (each, wanted) {
		ARRAY_PUSH(made.endpoints, bands_of(*each));
		*map_at(&made.places, hash_of(first->p, (*each)->name)) = made.endpoints.count;
	}
	map folded = first->folded;
	const map_entry *name;
	for (size_t at = 0; (name = map_next(&folded, &at));) {
		uint64_t place = map_get(&made.places, hash_of(first->p, (string_id) name->value));
		*map_at(&made.places, hash_of(first->p, (string_id) name->key)) = place;
	}
	return made;
}

/* COHORTS for a request that is in none. */
static int classify(const choice *by, const profile *p, const profile_request *request, size_t *index)
{
	uint64_t place = map_get(&by->places, hash_of(p, request->endpoint));
	if (!place) {
		return COHORTS;
	}
	*index = place - 1;
	if (by->subject && request_id_matches(by->subject, request)) {
		return SLOW;
	}
	uint64_t lot = map_mix((uint64_t) request->start + request->id);
	for (int which = ORDINARY; request->finished && which <= (by->subject ? ORDINARY : SLOW); which++) {
		band wanted = by->endpoints.items[*index].bands[which];
		/* History has drawn its lots already. */
		bool drawn =
			request->segment->archived ? !request->singled_out || wanted.one_in == 1 : lot % wanted.one_in == 0;
		if (request->duration >= wanted.least && request->duration <= wanted.most && drawn) {
			return which;
		}
	}
	return COHORTS;
}

static bool is_wanted(const void *by, const profile *p, const profile_request *request)
{
	return classify(by, p, request, &(size_t){0}) != COHORTS;
}

/* Those that history kept for being slow stand for a tail only if they are most of it. A histogram's bucket can also
 * let in more than the tail has. */
static void trim_tail(cohort_pair *from)
{
	__typeof__(from->members[SLOW]) *slow = &from->members[SLOW];
	size_t size = cohorts_tail_size(from->endpoint);
	slow->count = from->endpoint->durations.buckets.count ? MIN(slow->count, size) : slow->count;
	if (2 * slow->count < size) {
		size_t kept = 0;
		ARRAY_EACH (each, *slow) {
			slow->items[kept] = *each;
			kept += !(*each)->request.singled_out;
		}
		slow->count = kept;
	}
}

cohorts cohorts_read(
	const aggregate *first, endpoint_list wanted, const request_id *subject, const catalog *from, const filter *only)
{
	choice made = choose(first, wanted, subject);
	filter narrower = only ? *only : (filter){0};
	narrower.wants_request = is_wanted;
	narrower.context = &made;
	aggregate_shape shape = {KEEP_OVERVIEW | (first->shape.keeps & KEEP_NAMES), .timelines.all = true};
	cohorts found = {.data = reader_aggregate(&shape, from, &narrower, READER_PROGRESS)};
	found.operations = operation_costs_new(found.data);
	ARRAY_EACH (each, wanted) {
		ARRAY_PUSH(found.pairs, (cohort_pair){.endpoint = *each});
	}
	ARRAY_EACH (each, found.data->timelines.all) {
		size_t index = 0;
		int which = classify(&made, found.data->p, &each->request, &index);
		if (which != COHORTS) {
			cohort_pair *pair = ARRAY_AT(found.pairs, index);
			ARRAY_PUSH(pair->members[which], each);
		}
	}
	for (size_t i = 0; !subject && i < found.pairs.count; i++) {
		trim_tail(&found.pairs.items[i]);
	}
	map_free(&made.places);
	ARRAY_FREE(made.endpoints);
	return found;
}

void cohorts_free(cohorts *of)
{
	ARRAY_EACH (pair, of->pairs) {
		ARRAY_FREE(pair->members[ORDINARY]);
		ARRAY_FREE(pair->members[SLOW]);
	}
	ARRAY_FREE(of->pairs);
	operation_costs_free(&of->operations);
	aggregate_free(of->data);
}
