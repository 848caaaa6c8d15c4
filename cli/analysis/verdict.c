#include "analysis/verdict.h"

#include "analysis/caveats.h"

/* The chances of a false alarm that are allowed, which add up to under 1%: for the whole, for all functions together,
 * and for all operations together. */
#define WHOLE_RISK 0.004
#define FUNCTIONS_RISK 0.003
#define OPERATIONS_RISK 0.001
/* WHOLE_RISK in standard deviations. */
#define WHOLE_DEVIATIONS 2.88
/* However few the functions are, one must change by 3.5 standard deviations. */
#define ROW_RISK_MAX 0.00047
/* A function with fewer samples on both sides together cannot reach that, so it takes no share of the risk. */
#define ROW_SAMPLES_MIN 12
/* Unless a side has this many, the recordings are too short to stand for the program. */
#define WHOLE_SAMPLES_MIN 30
/* Smaller changes of time, as shares, come and go with caches and timers: for all, and for one endpoint. */
#define TIME_CHANGE_MIN 0.01
#define ENDPOINT_CHANGE_MIN 0.05
/* A culprit accounts for this much of what the function that grew most does, and an operation for this much of the
 * culprit's growth. */
#define CULPRIT_SHARE 0.6
#define OPERATION_SHARE 0.3

static bool is_timed(const verdict *v)
{
	return type_is_time(v->c->sides->type);
}

/* The change with only the noise of sampling. Both sides get the pooled estimate, so that a side without samples is not
 * taken to be certain. */
static estimate as_sampled(const verdict *v, estimate of)
{
	double old = v->samples[BEFORE] + 1, new = v->samples[AFTER] + 1;
	double pooled = (of.expected * old + of.after * new) / (old + new);
	of.variance = pooled *
		(v->c->machine.factor * v->grains[BEFORE] / v->requests[BEFORE] + v->grains[AFTER] / v->requests[AFTER]);
	of.shakiness = 0;
	return of;
}

/* A change must be beyond both: the spread between requests holds that of sampling, but few requests hardly show it. */
static difference beyond_both(estimate by_requests, estimate by_samples, double risk)
{
	difference found = difference_of(by_requests);
	found.variance = fmax(by_requests.variance, by_samples.variance);
	found.real = estimate_chance(by_requests) < risk && estimate_chance(by_samples) < risk;
	return found;
}

static difference judge_part(const verdict *v, estimate of)
{
	estimate sampled = as_sampled(v, of);
	if (v->clocked) {
		sampled.variance *= fmax(0, 1 - (of.before + of.after) / (v->whole.before + v->whole.after));
	}
	difference found = beyond_both(of, sampled, v->row_risk);
	double least = is_timed(v) ? v->c->time_noise + ESTIMATE_ROUNDING : 0;
	found.real &= fabs(difference_excess(found)) > least * fmin(of.expected, of.after);
	found.real &= difference_is_borne_out(found, of.cpu * v->c->machine.factor, v->whole, v->c->unevenness);
	return found;
}

/* On a busy machine the sampler is late, which moves time between a function and its callees, and to markers. */
static difference judge_total(const verdict *v, function_id function, estimate of)
{
	difference found = judge_part(v, of);
	bool is_marker = profile_function_at(v->c->names, function)->kind == SONDE_FUNCTION_MARKER;
	found.real &= v->c->unevenness <= 0 || !is_marker || difference_is_shared(found, v->whole);
	return found;
}

static difference judge_self(const verdict *v, estimate of, difference total)
{
	difference found = judge_part(v, of);
	found.real &= v->c->unevenness <= 0 || difference_is_shared(found, total) || difference_is_shared(found, v->whole);
	return found;
}

/* `value` is the scope's sum on that side. Samples of time weigh more in short requests than in long ones, so an
 * endpoint goes by its own. */
static void count_samples(verdict *v, int which, double value)
{
	const side *of = &v->c->sides[which];
	time_weights own = {0};
	if (is_timed(v) && v->over.count < v->c->strata.compared.count) {
		ARRAY_EACH (each, v->over) {
			ARRAY_EACH (request, each->requests[which]) {
				weights_add(&own, &(*request)->weights);
			}
		}
	}
	double samples = (double) (own.observed ? weights_samples(&own) : of->effective_samples);
	double total = (double) MAX(own.observed ? own.total : of->total, 1);
	v->samples[which] = round(samples * fmin(1, value / total));
	v->grains[which] = own.observed ? weights_grain(&own) + of->thinning : of->grain;
}

/* Counts the scope's requests and samples. Returns whether most are of endpoints that show their spread. */
static bool survey(verdict *v, estimate whole)
{
	double well_known = 0;
	ARRAY_EACH (each, v->over) {
		if (v->over.count == 1 ? each->role != ROLE_OUTSIDE : strata_counts(v->over.in, each)) {
			v->requests[BEFORE] += (double) each->sizes[BEFORE];
			v->requests[AFTER] += (double) each->sizes[AFTER];
			well_known += stratum_fewest(each) >= STRATA_REQUESTS_MIN ? (double) each->sizes[AFTER] : 0;
		}
	}
	for (int which = BEFORE; which < SIDES; which++) {
		v->requests[which] = fmax(v->requests[which], 1);
		count_samples(v, which, (which == BEFORE ? whole.before : whole.after) * v->requests[which]);
	}
	v->rough =
		caveats_samples_tell(v->c->sides->type) && fmin(v->samples[BEFORE], v->samples[AFTER]) < CAVEATS_SAMPLES_ENOUGH;
	return 2 * well_known > v->requests[AFTER];
}

static bool has_samples_enough(const verdict *v)
{
	return !v->rough || fmax(v->samples[BEFORE], v->samples[AFTER]) >= WHOLE_SAMPLES_MIN;
}

/* The machine may excuse a part of a change, but adds nothing to it. */
static double excused(double raw, double excess)
{
	return raw > 0 ? fmax(0, fmin(raw, excess)) : fmin(0, fmax(raw, excess));
}

static void judge_whole(verdict *v, estimate of, double risk, bool is_all)
{
	bool spread_known = survey(v, of);
	v->clocked = is_timed(v) && is_all && !v->rough && !v->c->sides->sifted;
	bool exact = v->clocked || (type_is_counted(v->c->sides->type) && !v->c->sides->sifted);
	v->whole = beyond_both(of, exact || (is_timed(v) && spread_known) ? of : as_sampled(v, of), risk);
	if (of.before <= 0) {
		v->change = of.after > 0 ? INFINITY : 0;
	} else {
		/* Only the word of many functions is enough to say that a faster machine hides a regression. */
		double excess = difference_excess(v->whole) / of.expected;
		v->change = v->c->machine.broad && is_all ? excess : excused(of.after / of.before - 1, excess);
	}
	double for_endpoint = fmin(v->c->time_noise, spread_known ? ENDPOINT_CHANGE_MIN : INFINITY);
	double least = !is_timed(v) ? ESTIMATE_ROUNDING : is_all ? TIME_CHANGE_MIN : for_endpoint;
	v->whole.real &= fabs(v->change) > least && has_samples_enough(v);
	v->change = v->whole.real ? v->change : 0;
}

static void list_functions(verdict *v, const estimates *all, double peers)
{
	double tests = 1;
	ARRAY_EACH (part, all->met) {
		estimate of = all->parts[*part];
		tests += of.before * v->requests[BEFORE] + of.after * v->requests[AFTER] >=
			ROW_SAMPLES_MIN * fmin(v->grains[BEFORE], v->grains[AFTER]);
	}
	v->row_risk = fmin(ROW_RISK_MAX, FUNCTIONS_RISK / tests) / peers;
	ARRAY_EACH (part, all->met) {
		function_id function = *part / 2;
		if (*part == FUNCTION_PART(function, true)) {
			difference total = judge_total(v, function, all->parts[*part]);
			ARRAY_PUSH(v->functions,
				(function_change){function, v->c->depths[function], judge_self(v, all->parts[*part - 1], total), total,
					estimate_chance(all->parts[*part]) < WHOLE_RISK});
		}
	}
}

/* Some changes, added up. */
typedef struct {
	double size, variance;
} movement;

static movement moved(difference of, double direction)
{
	double size = direction * excused(of.after - of.before, difference_excess(of));
	return size > 0 ? (movement){size, of.variance} : (movement){0};
}

static void add_real(movement *to, difference of, double direction)
{
	movement more = of.real ? moved(of, direction) : (movement){0};
	to->size += more.size;
	to->variance += more.variance;
}

static movement larger(movement a, movement b)
{
	return a.size > b.size ? a : b;
}

/* How much really rose (direction 1) or fell (-1). Selves add up, and so do operations; totals hold each other. A fall
 * only excuses, so it needs less proof. */
static movement find_movement(const verdict *v, double direction)
{
	movement selves = {0}, calls = {0}, total = {0};
	ARRAY_EACH (each, v->functions) {
		add_real(&selves, each->self, direction);
		if (each->total.real || (direction < 0 && each->steady)) {
			total = larger(total, moved(each->total, direction));
		}
	}
	ARRAY_EACH (each, v->operations) {
		add_real(&calls, operation_change_effect(v->c, each), direction);
	}
	return larger(larger(selves, calls), total);
}

/* Stalls in one place can drown a sure growth in another. That counts, less what surely fell, as far as the noise of
 * the whole has room for it: else the work has only moved. */
static void find_hidden_growth(verdict *v)
{
	movement risen = find_movement(v, 1), fallen = find_movement(v, -1);
	double net = risen.size - fallen.size, deviation = sqrt(v->whole.variance);
	double gain = fmin(net, difference_excess(v->whole) + WHOLE_DEVIATIONS * deviation);
	v->hidden = deviation > 0 && v->whole.expected > 0 && has_samples_enough(v) &&
		net > WHOLE_DEVIATIONS * sqrt(risen.variance + fallen.variance) &&
		gain > (is_timed(v) ? TIME_CHANGE_MIN : ESTIMATE_ROUNDING) * v->whole.expected;
	v->change = v->hidden ? gain / v->whole.expected : 0;
}

static double gain_of(const verdict *v, const function_change *change)
{
	sonde_function_kind kind = profile_function_at(v->c->names, change->function)->kind;
	bool editable = kind != SONDE_FUNCTION_BUILTIN && kind != SONDE_FUNCTION_MARKER;
	return editable && (v->hidden ? change->total.real : change->steady) ? difference_excess(change->total) : 0;
}

/* Its callers grew as much as it did, so the culprit is the one for which that growth is the largest part. */
static function_change find_culprit(const verdict *v)
{
	double most = 0, best_part = 0;
	const function_change *best = NULL;
	ARRAY_EACH (change, v->functions) {
		most = fmax(most, gain_of(v, change));
	}
	ARRAY_EACH (change, v->functions) {
		double gain = gain_of(v, change);
		double part = gain > 0 && gain >= CULPRIT_SHARE * most ? gain / change->total.after : 0;
		bool tied = best && fabs(part - best_part) <= ESTIMATE_ROUNDING;
		if (tied ? change->depth > best->depth : part > best_part) {
			best = change;
			best_part = part;
		}
	}
	return best ? *best : (function_change){0};
}

/* The one that moved the most in the direction, if that is more than `least`. */
static void find_operation(verdict *v, double direction, double least)
{
	ARRAY_EACH (each, v->operations) {
		double size = direction * difference_excess(operation_change_effect(v->c, each));
		v->operation = size > least ? each : v->operation;
		least = fmax(least, size);
	}
	v->asker = v->operation ? operation_change_asker(v->c, v->operation, v->over) : 0;
}

verdict verdict_new(judge *by, scope over, size_t peers)
{
	const comparison *c = by->c;
	verdict v = {c, .over = over};
	estimates_fill(&by->whole, over, c->machine.factor);
	judge_whole(&v, by->whole.parts[1], WHOLE_RISK / (double) peers, over.count == c->strata.compared.count);
	estimates_fill(&by->functions, over, c->machine.factor);
	list_functions(&v, &by->functions, (double) peers);
	if (c->operations.count) {
		estimates_fill(&by->calls, over, 1);
		estimates_fill(&by->time, over, 1);
		double wall = is_timed(&v) ? v.whole.before
								   : (double) profile_total(c->sides[BEFORE].p, TYPE_WALL) / c->strata.divisors[BEFORE];
		v.operations = operation_changes_new(c, &by->calls, &by->time, OPERATIONS_RISK / (double) peers, v.whole, wall);
	}
	if (!v.whole.real) {
		find_hidden_growth(&v);
	}
	if (v.change > 0) {
		v.culprit = find_culprit(&v);
		find_operation(&v, 1, is_timed(&v) ? OPERATION_SHARE * difference_excess(v.culprit.total) : 0);
	} else if (v.change < 0 && c->sides->type == TYPE_OPERATIONS) {
		find_operation(&v, -1, 0);
	}
	return v;
}

verdict verdict_of_all(const comparison *c)
{
	judge by = judge_new(c, (const bool *[SIDES]){0});
	verdict v = verdict_new(&by, scope_of_all(&c->strata), 1);
	judge_free(&by);
	return v;
}

void verdict_free(verdict *of)
{
	ARRAY_FREE(of->functions);
	ARRAY_FREE(of->operations);
}

static estimates estimates_without(partition by, const bool *const ignored[SIDES])
{
	by.ignored[BEFORE] = ignored[BEFORE];
	by.ignored[AFTER] = ignored[AFTER];
	return estimates_new(by);
}

judge judge_new(const comparison *c, const bool *const ignored[SIDES])
{
	partition by_time = c->by_operation;
	by_time.what.value = 1;
	return (judge){c, estimates_without((partition){.what = c->sides->measure}, ignored),
		estimates_without(c->by_function, ignored), estimates_without(c->by_operation, ignored),
		estimates_without(by_time, ignored)};
}

void judge_free(judge *of)
{
	estimates_free(&of->whole);
	estimates_free(&of->functions);
	estimates_free(&of->calls);
	estimates_free(&of->time);
}

difference *verdict_judge_tree(const verdict *v, const call_tree *calls)
{
	const comparison *c = v->c;
	part_link *links = memory_alloc(calls->count, sizeof(*links));
	for (uint32_t node = 1; node < calls->count; node++) {
		links[node] = (part_link){node, calls->items[node].parent};
	}
	uint32_t *starts[SIDES];
	for (int which = BEFORE; which < SIDES; which++) {
		starts[which] = memory_alloc(c->sides[which].p->stacks.count, sizeof(uint32_t));
		for (stack_id stack = 1; stack < c->sides[which].p->stacks.count; stack++) {
			starts[which][stack] = calls->nodes[c->stacks[which][stack]];
		}
	}
	estimates boxes = estimates_new(
		(partition){c->sides->measure, .starts = {starts[BEFORE], starts[AFTER]}, links, .parts = calls->count});
	estimates_fill(&boxes, v->over, c->machine.factor);
	difference *found = memory_alloc(calls->count, sizeof(*found));
	for (uint32_t node = 0; node < calls->count; node++) {
		found[node] = node ? judge_total(v, call_tree_function(calls, node), boxes.parts[node]) : v->whole;
	}
	estimates_free(&boxes);
	free(starts[BEFORE]);
	free(starts[AFTER]);
	free(links);
	return found;
}

static int by_self(const void *left, const void *right)
{
	const function_change *a = left, *b = right;
	int order = COMPARE(b->self.real, a->self.real);
	order = order ? order : COMPARE(fabs(b->self.after - b->self.before), fabs(a->self.after - a->self.before));
	return order ? order : COMPARE(a->function, b->function);
}

/* By size, the wrappers of a framework would come first. */
static int by_total(const void *left, const void *right)
{
	const function_change *a = left, *b = right;
	double of_a = fabs(a->total.after - a->total.before) / sqrt(a->total.after + a->total.before);
	double of_b = fabs(b->total.after - b->total.before) / sqrt(b->total.after + b->total.before);
	int order = a->total.real != b->total.real ? COMPARE(b->total.real, a->total.real) : COMPARE(of_b, of_a);
	order = order ? order : COMPARE(b->depth, a->depth);
	return order ? order : by_self(a, b);
}

void verdict_sort(verdict *v, bool self)
{
	ARRAY_SORT(v->functions, self ? by_self : by_total);
}

gate_result verdict_gate(const verdict *v, double limit)
{
	if (v->change > limit + ESTIMATE_ROUNDING) {
		return GATE_FAILED;
	}
	return v->rough && !v->whole.real ? GATE_UNJUDGED : GATE_PASSED;
}
