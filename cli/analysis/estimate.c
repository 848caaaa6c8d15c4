#include "analysis/estimate.h"

#include <math.h>

/* A side's requests are also taken in spells of time: at most so many, of at least so many requests. */
#define SPELLS_MAX 20
#define SPELL_REQUESTS_MIN 5
/* Spells of independent requests seldom vary this many times as much as the requests' own spread predicts. */
#define SPELL_EXCESS 2.5
#define LANES 32

typedef struct {
	double value, cpu;
} amount;

/* Requests come in lots: one each, or a group of history's. A lot of n with the sum s adds s^2 / n to the squares, so
 * that their deviations estimate the variance of one request, with one degree of freedom for each lot. */
typedef struct {
	double requests, lots;
} extent;

typedef struct {
	amount raw;
	double sum, squares; /* at the machine's later speed */
	double earlier, spell_squares; /* `sum` before the current spell; over the spells, sum^2 / requests */
} moments;

/* A value on its way along a chain. */
typedef struct {
	amount carried;
	uint32_t at;
} lane;

typedef ARRAY(uint32_t) part_list;

struct estimate_sums {
	amount *request; /* by part */
	moments (*stratum)[SIDES];
	part_list in_request, in_stratum; /* the parts that are not zero; the first always has room for one more */
};

typedef enum {
	NOISE_NONE, /* the same work, counted: any change is real */
	NOISE_SPREAD, /* Student's: the spread on each side */
	NOISE_SHUFFLE, /* what dealing the requests to the sides at random would give; it holds however few they are */
	NOISE_OUTSIDE, /* the number of requests is unknown, so each that comes adds its square */
} noise_model;

static double size_of(const stratum *of, int which, bool counted)
{
	return (double) (counted ? of->counted[which] : of->sizes[which]);
}

static double weight_of(const stratum *of, bool counted)
{
	double old = size_of(of, BEFORE, counted), new = size_of(of, AFTER, counted);
	return old > 0 && new > 0 ? stratum_weight(old, new) : 0;
}

double scope_weight(scope over, bool counted)
{
	double total = 0;
	ARRAY_EACH (each, over) {
		total += over.count == 1 || strata_counts(over.in, each) ? weight_of(each, counted) : 0;
	}
	return total;
}

double scope_share(scope over, const stratum *of, int which, double total, bool counted)
{
	if (of->role == ROLE_OUTSIDE) {
		return 1 / over.in->divisors[which];
	}
	double weight = weight_of(of, counted);
	return weight > 0 && total > 0 ? weight / total / size_of(of, which, counted) : 0;
}

static noise_model choose_model(const strata *in, const stratum *of, measure what, const extent n[SIDES])
{
	const double sizes[SIDES] = {n[BEFORE].requests, n[AFTER].requests};
	bool is_count = what.kinds & (CALL_KINDS | SONDE_KIND(EXCEPTION)) && !what.value;
	double fewest = fmin(sizes[BEFORE], sizes[AFTER]), in_all = fmin(in->divisors[BEFORE], in->divisors[AFTER]);
	if (what.kinds == SONDE_KIND(RETAINED)) {
		return NOISE_NONE;
	}
	if (of->role == ROLE_OUTSIDE) {
		bool many = fmax(sizes[BEFORE], sizes[AFTER]) >= STRATA_REQUESTS_MIN && !is_count && !(what.kinds & HEAP_KINDS);
		return many || !in->replayed ? NOISE_OUTSIDE : NOISE_NONE;
	}
	if (fewest >= STRATA_REQUESTS_MIN) {
		return n[BEFORE].lots + n[AFTER].lots > 2 ? NOISE_SPREAD : NOISE_SHUFFLE;
	}
	if (!in->replayed || (sizes[BEFORE] != sizes[AFTER] && in_all >= STRATA_REQUESTS_MIN)) {
		return NOISE_SHUFFLE;
	}
	if (is_count && sizes[BEFORE] == sizes[AFTER]) {
		return NOISE_NONE;
	}
	/* A lone run is judged for want of more, but one web request among many may simply have stalled. */
	return fewest == 1 && of->role != ROLE_JOB && in_all >= STRATA_REQUESTS_MIN ? NOISE_SHUFFLE : NOISE_SPREAD;
}

static size_t spells_of(double count)
{
	return MAX(1, MIN(SPELLS_MAX, (size_t) count / SPELL_REQUESTS_MIN));
}

/* When a database is slow for a minute, its requests are no more independent than the samples of one request. Gives
 * the variance of a side's mean by batch means if that shows, and else 0. `own` is the variance by requests. */
static double variance_by_spells(const moments *of, extent n, double own)
{
	size_t spells = spells_of(n.lots);
	double count = n.requests;
	double between = spells > 1 ? (of->spell_squares - of->sum * of->sum / count) / (double) (spells - 1) / count : 0;
	return own > 0 && between > SPELL_EXCESS * own ? between : 0;
}

/* Adds the variance of the difference between a stratum's two means, of which the scope takes `weight`. */
static void add_noise(estimate *to, noise_model model, const moments of[SIDES], const extent n[SIDES], double weight)
{
	double deviations[SIDES], own[SIDES], all = n[BEFORE].lots + n[AFTER].lots;
	double both = 1 / n[BEFORE].requests + 1 / n[AFTER].requests;
	double shakiness = 0, by_spells = 0, squared = weight * weight;
	for (int which = BEFORE; which < SIDES; which++) {
		deviations[which] = fmax(0, of[which].squares - of[which].sum * of[which].sum / n[which].requests);
		own[which] = n[which].lots > 1 ? deviations[which] / (n[which].lots - 1) / n[which].requests : 0;
		shakiness += n[which].lots > 1 ? own[which] * own[which] / (n[which].lots - 1) : 0;
		by_spells += variance_by_spells(&of[which], n[which], own[which]);
	}
	double variance = own[BEFORE] + own[AFTER], within = deviations[BEFORE] + deviations[AFTER];
	if (model == NOISE_SHUFFLE) {
		double gap = of[AFTER].sum / n[AFTER].requests - of[BEFORE].sum / n[BEFORE].requests;
		variance = fmax(variance, (within * both + gap * gap) / (all - 1));
		shakiness = 0;
	} else if (all > 2 && within / (all - 2) * both > variance) {
		/* The smaller side may have met none of the stalls that the larger shows to be there. */
		variance = within / (all - 2) * both;
		shakiness = variance * variance / (all - 2);
	}
	to->in_spells += weight * sqrt(by_spells);
	to->variance += squared * variance;
	to->shakiness += squared * squared * shakiness;
}

/* Keeps the lanes in the order of their links. Two that have reached the same link go on as one. */
static size_t add_lane(lane *lanes, size_t count, lane added)
{
	size_t place = count;
	while (place && lanes[place - 1].at > added.at) {
		place--;
	}
	if (place && lanes[place - 1].at == added.at) {
		lanes[place - 1].carried.value += added.carried.value;
		lanes[place - 1].carried.cpu += added.carried.cpu;
		return count;
	}
	for (size_t i = count; i > place; i--) {
		lanes[i] = lanes[i - 1];
	}
	lanes[place] = added;
	return count + 1;
}

/* The stacks of a request share most of their frames, which are thus visited once. */
static void follow(estimate_sums *sums, const part_link *links, lane *lanes, size_t count)
{
	uint32_t *met = sums->in_request.items + sums->in_request.count;
	while (count) {
		lane last = lanes[--count];
		for (uint32_t next_lane = count ? lanes[count - 1].at : 0; last.at > next_lane; last.at = links[last.at].next) {
			amount *sum = &sums->request[links[last.at].part];
			*met = links[last.at].part;
			met += sum->value <= 0;
			sum->value += last.carried.value;
			sum->cpu += last.carried.cpu;
		}
		count = last.at ? add_lane(lanes, count, last) : count;
	}
	sums->in_request.count = (size_t) (met - sums->in_request.items);
}

static void add_request(estimates *to, int which, const spread_request *request)
{
	static const part_link to_all[] = {{0, 0}, {1, 0}};
	const partition *by = &to->by;
	estimate_sums *sums = to->sums;
	const part_link *links = by->links ? by->links : to_all;
	lane lanes[LANES];
	for (uint32_t i = 0; i < request->count;) {
		size_t count = 0;
		for (; i < request->count && count < LANES; i++) {
			const spread_item *item = &request->items[i];
			if (spread_item_is_of(item, by->what) && !(by->ignored[which] && by->ignored[which][item->operation])) {
				double value = (double) item->value;
				uint32_t at = by->links ? by->starts[which][by->by_operation ? item->operation : item->stack] : 1;
				__builtin_prefetch(&links[at]);
				count = add_lane(lanes, count, (lane){{value, item->kind == SONDE_SAMPLE_CPU ? value : 0}, at});
			}
		}
		follow(sums, links, lanes, count);
	}
}

static void close_lot(estimate_sums *sums, int which, double size, double factor)
{
	ARRAY_EACH (part, sums->in_request) {
		amount sum = sums->request[*part];
		moments *known = sums->stratum[*part];
		if (known[BEFORE].raw.value == 0 && known[AFTER].raw.value == 0) {
			ARRAY_PUSH(sums->in_stratum, *part);
		}
		double scaled = sum.value + (factor - 1) * sum.cpu;
		known[which].raw.value += sum.value;
		known[which].raw.cpu += sum.cpu;
		known[which].sum += scaled;
		known[which].squares += scaled * scaled / size;
		sums->request[*part] = (amount){0};
	}
	sums->in_request.count = 0;
}

static bool is_lot(const spread_request *request, bool counted)
{
	return request->weight && (!counted || request->counted);
}

static extent extent_of(const stratum *group, int which, bool counted)
{
	extent n = {.requests = size_of(group, which, counted)};
	ARRAY_EACH (request, group->requests[which]) {
		n.lots += is_lot(*request, counted);
	}
	return n;
}

/* What is no lot by itself joins the one before it, or else the first. */
static void add_side(estimates *to, const stratum *group, int which, extent n, bool counted, double factor)
{
	const spread_request *const *end = group->requests[which].items + group->requests[which].count;
	size_t count = (size_t) n.lots, spells = spells_of(n.lots), done = 0, spell = 0;
	double in_lot = 0, in_spell = 0;
	ARRAY_EACH (request, group->requests[which]) {
		if (request + 2 < end) {
			__builtin_prefetch(request[2]);
			__builtin_prefetch(request[1]->items);
		}
		add_request(to, which, *request);
		in_lot += is_lot(*request, counted) ? (double) (*request)->weight : 0;
		if (request + 1 < end && (in_lot == 0 || !is_lot(request[1], counted))) {
			continue;
		}
		close_lot(to->sums, which, fmax(in_lot, 1), factor);
		in_spell += in_lot;
		in_lot = 0;
		if (++done == count * (spell + 1) / spells) {
			ARRAY_EACH (part, to->sums->in_stratum) {
				moments *known = &to->sums->stratum[*part][which];
				known->spell_squares += pow(known->sum - known->earlier, 2) / in_spell;
				known->earlier = known->sum;
			}
			spell++;
			in_spell = 0;
		}
	}
}

static void add_stratum(estimates *to, scope over, const stratum *group, double total, double factor)
{
	bool counted = to->by.what.kinds & CALL_KINDS;
	extent sizes[SIDES];
	double shares[SIDES];
	for (int which = BEFORE; which < SIDES; which++) {
		sizes[which] = extent_of(group, which, counted);
		shares[which] = scope_share(over, group, which, total, counted);
		if (shares[which] > 0) {
			add_side(to, group, which, sizes[which], counted, which == BEFORE ? factor : 1);
		}
	}
	noise_model model = choose_model(over.in, group, to->by.what, sizes);
	ARRAY_EACH (part, to->sums->in_stratum) {
		moments *known = to->sums->stratum[*part];
		estimate *sum = &to->parts[*part];
		if (*part && sum->before == 0 && sum->after == 0) {
			ARRAY_PUSH(to->met, *part);
		}
		sum->before += shares[BEFORE] * known[BEFORE].raw.value;
		sum->cpu += shares[BEFORE] * known[BEFORE].raw.cpu;
		sum->expected += shares[BEFORE] * known[BEFORE].sum;
		sum->after += shares[AFTER] * known[AFTER].sum;
		if (model == NOISE_OUTSIDE) {
			sum->variance += shares[BEFORE] * shares[BEFORE] * known[BEFORE].squares +
				shares[AFTER] * shares[AFTER] * known[AFTER].squares;
		} else if (model != NOISE_NONE) {
			add_noise(sum, model, known, sizes, shares[AFTER] * sizes[AFTER].requests);
		}
		known[BEFORE] = known[AFTER] = (moments){0};
	}
	to->sums->in_stratum.count = 0;
}

estimates estimates_new(partition by)
{
	by.parts = MAX(by.parts, 2);
	estimates made = {by, memory_alloc(by.parts, sizeof(estimate)), .sums = memory_alloc(1, sizeof(estimate_sums))};
	made.sums->request = memory_alloc(by.parts, sizeof(*made.sums->request));
	made.sums->stratum = memory_alloc(by.parts, sizeof(*made.sums->stratum));
	ARRAY_RESERVE(made.sums->in_request, by.parts + 1);
	return made;
}

void estimates_fill(estimates *to, scope over, double factor)
{
	ARRAY_EACH (part, to->met) {
		to->parts[*part] = (estimate){0};
	}
	to->met.count = 0;
	double total = scope_weight(over, to->by.what.kinds & CALL_KINDS);
	ARRAY_EACH (each, over) {
		add_stratum(to, over, each, total, factor);
	}
	/* A bad spell strikes all endpoints at once, so their deviations add up, and not their variances. */
	ARRAY_EACH (part, to->met) {
		estimate *of = &to->parts[*part];
		of->variance += pow(of->in_spells, 2);
		of->shakiness += pow(of->in_spells, 4) / (SPELLS_MAX - 1);
	}
}

void estimates_free(estimates *of)
{
	if (of->sums) {
		free(of->sums->request);
		free((void *) of->sums->stratum);
		ARRAY_FREE(of->sums->in_request);
		ARRAY_FREE(of->sums->in_stratum);
	}
	free(of->sums);
	free(of->parts);
	ARRAY_FREE(of->met);
}

estimate estimate_of_all(measure what, scope over, double factor)
{
	estimates all = estimates_new((partition){.what = what});
	estimates_fill(&all, over, factor);
	estimate found = all.parts[1];
	estimates_free(&all);
	return found;
}

double estimate_chance(estimate of)
{
	double excess = of.after - of.expected;
	if (of.variance <= 0) {
		return fabs(excess) > ESTIMATE_ROUNDING * of.after ? 0 : 1;
	}
	double squared = excess * excess / of.variance;
	if (of.shakiness > 0) {
		/* Student's t with f degrees of freedom as a normal deviate, after Wallace (1959): it errs towards noise. */
		double freedom = of.variance * of.variance / of.shakiness;
		squared = (freedom - 0.5) * log1p(squared / freedom);
	}
	return erfc(sqrt(squared / 2));
}
