#include "analysis/operation_changes.h"

/* A change of time that is a smaller share of the wall time is not worth a row. */
#define WALL_SHARE_MIN 0.01

/* The values of a run. */
enum {
	CALLS,
	TIME,
};

typedef struct {
	double of[2];
} variances;

/* Of the means per request, by operation. The caller frees it. */
static variances *find_variances(const comparison *c, int which)
{
	const side *from = &c->sides[which];
	const coverage *seen = &from->operations.seen;
	size_t count = from->p->operations.entries.count;
	variances *found = memory_alloc(count, sizeof(*found));
	if (MIN(c->sides[BEFORE].operations.seen.served, c->sides[AFTER].operations.seen.served) < DIFF_REQUESTS_MIN) {
		return found;
	}
	int64_t(*sums)[2] = memory_alloc(count, sizeof(*sums));
	double served = (double) seen->served;
	ARRAY_EACH (each, from->data->spreads.by_endpoint) {
		/* Deviations are from the endpoint's mean where the mix is the same, and else from the mean of all. */
		uint64_t peers = MAX(map_get(&seen->by_endpoint, each->endpoint), 1);
		for (size_t i = 0; i < 2; i++) {
			__int128 explained = c->same_mix ? (__int128) each->sums[i] * each->sums[i] / peers : 0;
			found[each->operation].of[i] += (double) (each->squares[i] - explained);
			sum_add(&sums[each->operation][i], c->same_mix ? 0 : each->sums[i]);
		}
	}
	for (operation_id id = 0; id < count; id++) {
		for (size_t i = 0; i < 2; i++) {
			double explained = (double) sums[id][i] * (double) sums[id][i] / served;
			found[id].of[i] = fmax(0, found[id].of[i] - explained) / (served * served);
		}
	}
	free((void *) sums);
	return found;
}

/* Its kind and text, in the names of the comparison. */
static uint64_t text_key(const comparison *c, int which, const operation_cost *of)
{
	const profile *p = c->sides[which].p;
	const profile_operation *operation = profile_operation_at(p, of->id);
	return MAP_KEY(operation->kind, profile_add_string(c->names, profile_string(p, operation->text)));
}

/* Two test runs seldom share a port, so the target counts only for a text that has several on one side. */
static void match(operation_changes *into, const comparison *c)
{
	map uses[SIDES] = {0}, places = {0};
	for (int which = BEFORE; which < SIDES; which++) {
		ARRAY_EACH (cost, c->sides[which].operations.all) {
			++*map_at(&uses[which], text_key(c, which, cost));
		}
	}
	for (int which = BEFORE; which < SIDES; which++) {
		const profile *p = c->sides[which].p;
		ARRAY_EACH (cost, c->sides[which].operations.all) {
			uint64_t key = text_key(c, which, cost);
			bool ambiguous = map_get(&uses[BEFORE], key) > 1 || map_get(&uses[AFTER], key) > 1;
			const char *target = ambiguous ? profile_string(p, profile_operation_at(p, cost->id)->target) : "";
			profile_operation shared = {KEY_HIGH(key), KEY_LOW(key), profile_add_string(c->names, target)};
			uint64_t *place = map_at(&places, profile_add_operation(c->names, &shared));
			*place = *place ? *place : into->all.count + 1;
			ARRAY_AT(into->all, *place - 1)->costs[which] = cost;
		}
	}
	map_free(&uses[BEFORE]);
	map_free(&uses[AFTER]);
	map_free(&places);
}

static difference differ(
	const operation_change *of, size_t value, const double divisors[SIDES], variances *const spread[SIDES])
{
	double means[SIDES] = {0}, variance = 0;
	for (int which = BEFORE; which < SIDES; which++) {
		const operation_cost *cost = of->costs[which];
		if (cost) {
			means[which] = (double) (value == CALLS ? cost->count : cost->time) / divisors[which];
			variance += spread[which][cost->id].of[value];
		}
	}
	difference found = {means[BEFORE], means[AFTER], .expected = means[BEFORE]};
	found.real = difference_shows(found) && fabs(found.after - found.before) > DIFF_THRESHOLD * sqrt(variance);
	return found;
}

/* An operation may run on this machine or on another, so either speed excuses it. */
static bool outruns_clocks(const comparison *c, difference time, double wall)
{
	double low = time.before * fmin(1, c->machine.factor), high = time.before * fmax(1, c->machine.factor);
	return (time.after > high * (1 + c->time_noise) || time.after * (1 + c->time_noise) < low) &&
		fabs(time.after - time.before) >= WALL_SHARE_MIN * wall;
}

static int largest_first(const void *left, const void *right)
{
	const operation_change *a = left, *b = right;
	int order = COMPARE(b->size, a->size);
	order = order ? order : COMPARE((uintptr_t) a->costs[AFTER], (uintptr_t) b->costs[AFTER]);
	return order ? order : COMPARE((uintptr_t) a->costs[BEFORE], (uintptr_t) b->costs[BEFORE]);
}

operation_changes operation_changes_new(const comparison *c)
{
	const side *old = &c->sides[BEFORE], *new = &c->sides[AFTER];
	double divisors[SIDES];
	operation_changes found = {
		.per_request = side_divisors((int64_t[]){old->operations.seen.served, new->operations.seen.served},
			(int64_t[]){old->operations.seen.scripts, new->operations.seen.scripts}, divisors)};
	match(&found, c);

	variances *spread[SIDES] = {find_variances(c, BEFORE), find_variances(c, AFTER)};
	double wall = (double) profile_total(old->p, TYPE_WALL) / c->divisors[BEFORE];
	size_t kept = 0;
	ARRAY_EACH (each, found.all) {
		each->calls = differ(each, CALLS, divisors, spread);
		each->time = differ(each, TIME, divisors, spread);
		each->time.real &= outruns_clocks(c, each->time, wall);
		difference ranked = old->type == TYPE_OPERATIONS ? each->calls : each->time;
		each->size = fabs(ranked.after - ranked.before);
		if (each->calls.real || each->time.real) {
			found.all.items[kept++] = *each;
		}
	}
	found.all.count = kept;
	ARRAY_SORT(found.all, largest_first);
	free(spread[BEFORE]);
	free(spread[AFTER]);
	return found;
}
