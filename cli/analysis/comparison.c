#include "analysis/comparison.h"

#include <math.h>

#include "analysis/caveats.h"
#include "analysis/match.h"
#include "store/identity.h"

/* The whole is one test, not hundreds. */
#define WHOLE_THRESHOLD 2
/* Smaller changes of time, as shares, come and go with caches and timers. */
#define TIME_CHANGE_MIN 0.01
#define FUNCTION_CHANGE_MIN 0.15
#define ROUNDING 1e-9
/* A culprit accounts for this much of what the function that grew most does. */
#define CULPRIT_SHARE 0.6

static bool is_timed(const comparison *c)
{
	return type_is_time(c->sides->type);
}

/* Adds a side's cells under the shared names, without their lines. */
static void translate(comparison *c, int which, const function_id *ids)
{
	const side *from = &c->sides[which];
	stack_id *stacks = memory_alloc(from->p->stacks.count, sizeof(*stacks));
	for (stack_id stack = 1; stack < from->p->stacks.count; stack++) {
		frame_id frame = profile_add_frame(c->names, ids[profile_stack_leaf(from->p, stack)->function], 0);
		stacks[stack] = frame ? profile_add_stack(c->names, stacks[profile_stack_parent(from->p, stack)], frame) : 0;
	}
	ARRAY_EACH (each, from->data->stacks) {
		int64_t value = measure_of(from->measure, each->key.kind, each->values);
		if (value) {
			cells_add(&c->values[which], (cell){{stacks[each->key.stack], .kind = each->key.kind}, {value, value}});
		}
	}
	free(stacks);
}

static void unite_names(comparison *c)
{
	call_tree own[SIDES];
	function_id *ids[SIDES];
	for (int which = BEFORE; which < SIDES; which++) {
		own[which] = call_tree_new(c->sides[which].p, &c->sides[which].data->stacks, c->sides->measure, CALLS_BY_LINE);
	}
	match_functions(c->names, own, ids);
	for (int which = BEFORE; which < SIDES; which++) {
		translate(c, which, ids[which]);
		call_tree_free(&own[which]);
		free(ids[which]);
	}
	identity_apply(c->names);
}

static void choose_divisors(comparison *c)
{
	const side *old = &c->sides[BEFORE], *new = &c->sides[AFTER];
	c->per_request =
		side_divisors((int64_t[]){old->served, new->served}, (int64_t[]){old->scripts, new->scripts}, c->divisors);
	if (type_is_level(old->type)) {
		c->divisors[BEFORE] = c->divisors[AFTER] = 1;
		c->per_request = false;
	}
}

static bool have_same_mix(comparison *c)
{
	map excess = {0};
	for (int which = BEFORE; which < SIDES; which++) {
		const side *from = &c->sides[which];
		uint64_t weight = (uint64_t) c->sides[!which].data->requests.served;
		ARRAY_EACH (each, from->data->requests.endpoints) {
			string_id name = profile_add_string(c->names, profile_string(from->p, each->name));
			*map_at(&excess, name) += (which == BEFORE ? weight : -weight) * (uint64_t) each->served;
		}
	}
	bool same = true;
	const map_entry *each;
	for (size_t at = 0; (each = map_next(&excess, &at));) {
		same &= !each->value;
	}
	map_free(&excess);
	return same;
}

/* Of the mean of a side's requests. A count has no other noise, so even a slightly other mix would pass for a change.
 */
static double variance_by_requests(const comparison *c, int which)
{
	const side *of = &c->sides[which];
	if (MIN(c->sides[BEFORE].served, c->sides[AFTER].served) < DIFF_REQUESTS_MIN) {
		return 0;
	}
	bool mixed = type_is_counted(of->type) && !c->same_mix;
	return (of->request_variance + (mixed ? of->mix_variance : 0)) / (double) of->served;
}

/* A function's count is taken to vary between requests as the whole does, in proportion. */
static void choose_grains(comparison *c)
{
	for (int which = BEFORE; which < SIDES; which++) {
		const side *of = &c->sides[which];
		c->grains[which] = of->grain;
		if (type_is_counted(of->type) && of->total) {
			double divisor = c->divisors[which];
			c->grains[which] += variance_by_requests(c, which) * divisor * divisor / (double) of->total;
		}
	}
}

/* The machine's speed changes only the part of a value that was spent on the CPU. */
static difference differ(const comparison *c, int64_t before, int64_t after, int64_t cpu_before)
{
	return (difference){
		.before = (double) before / c->divisors[BEFORE],
		.after = (double) after / c->divisors[AFTER],
		.expected = ((double) before + (c->machine.factor - 1) * (double) cpu_before) / c->divisors[BEFORE],
	};
}

/* Of a value's change by chance alone, as if the total were not known. */
static double variance_of(const comparison *c, double before, double after)
{
	return before * c->grains[BEFORE] / c->divisors[BEFORE] + after * c->grains[AFTER] / c->divisors[AFTER];
}

difference comparison_judge(const comparison *c, int64_t before, int64_t after, int64_t cpu_before)
{
	difference of = differ(c, before, after, cpu_before);
	/* Both sides get the pooled estimate, so that a side without samples is not taken to be certain. */
	double old_samples = (double) c->sides[BEFORE].samples + 1, new_samples = (double) c->sides[AFTER].samples + 1;
	double pooled = (of.expected * old_samples + of.after * new_samples) / (old_samples + new_samples);
	double variance = variance_of(c, c->machine.factor * pooled, pooled);
	if (is_timed(c)) {
		/* The clocks give the whole exactly: samples only divide it. */
		variance *= fmax(0, 1 - (of.before + of.after) / (c->whole.before + c->whole.after));
	}
	double excess = fabs(of.after - of.expected);
	of.real = excess > DIFF_THRESHOLD * sqrt(variance) && excess > (c->noise + ROUNDING) * fmin(of.expected, of.after);
	return of;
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

static void list_functions(comparison *c, const call_tree *cpu_before)
{
	uint32_t *depths = memory_alloc(profile_function_count(c->names), sizeof(*depths));
	ranking sums[SIDES], cpu_sums = costs_by_function(cpu_before);
	for (int which = BEFORE; which < SIDES; which++) {
		call_tree calls = call_tree_new(c->names, &c->values[which], c->sides->measure, CALLS_BY_LINE);
		sums[which] = costs_by_function(&calls);
		for (uint32_t node = 1, depth = 0; node < calls.count; node++) {
			depth = call_tree_depth(&calls, node, depth);
			depths[call_tree_function(&calls, node)] = MAX(depths[call_tree_function(&calls, node)], depth);
		}
		call_tree_free(&calls);
	}
	for (function_id function = 1; function < profile_function_count(c->names); function++) {
		ranking_row old = ranking_get(&sums[BEFORE], function), new = ranking_get(&sums[AFTER], function);
		ranking_row cpu = ranking_get(&cpu_sums, function);
		if (old.total || new.total) {
			ARRAY_PUSH(c->functions,
				(function_change){function, depths[function], comparison_judge(c, old.self, new.self, cpu.self),
					comparison_judge(c, old.total, new.total, cpu.total)});
		}
	}
	ranking_free(&sums[BEFORE]);
	ranking_free(&sums[AFTER]);
	ranking_free(&cpu_sums);
	free(depths);
}

static void judge_whole(comparison *c)
{
	bool exact = is_timed(c) || type_is_counted(c->sides->type);
	double variance = exact ? variance_by_requests(c, BEFORE) + variance_by_requests(c, AFTER)
							: variance_of(c, c->whole.before, c->whole.after);
	if (c->whole.before <= 0) {
		c->change = c->whole.after > 0 ? INFINITY : 0;
		c->whole.real = c->whole.after > WHOLE_THRESHOLD * sqrt(variance);
		return;
	}
	/* The machine may excuse a part of the change, but adds to it only on the word of many functions. */
	double raw = c->whole.after - c->whole.before, excess = c->whole.after - c->whole.expected;
	c->change = excess / c->whole.expected;
	if (!c->machine.broad) {
		double plain = raw / c->whole.before;
		c->change = raw > 0 ? fmax(0, fmin(plain, c->change)) : fmin(0, fmax(plain, c->change));
	}
	c->whole.real =
		fabs(excess) > WHOLE_THRESHOLD * sqrt(variance) && fabs(c->change) > (is_timed(c) ? TIME_CHANGE_MIN : ROUNDING);
}

static double growth_of(const comparison *c, const function_change *change)
{
	sonde_function_kind kind = profile_function_at(c->names, change->function)->kind;
	bool editable = kind != SONDE_FUNCTION_BUILTIN && kind != SONDE_FUNCTION_MARKER;
	return editable ? change->total.after - change->total.expected : 0;
}

/* Its callers grew as much as it did, so the culprit is the one for which that growth is the largest part. */
static function_change find_culprit(const comparison *c)
{
	double most = 0, best_part = 0;
	const function_change *best = NULL;
	for (size_t i = 0; i < c->functions.count; i++) {
		most = fmax(most, growth_of(c, &c->functions.items[i]));
	}
	for (size_t i = 0; i < c->functions.count; i++) {
		const function_change *change = &c->functions.items[i];
		double gain = growth_of(c, change);
		double part = gain > 0 && gain >= CULPRIT_SHARE * most ? gain / change->total.after : 0;
		if (part > best_part || (best && part >= best_part && change->depth > best->depth)) {
			best = change;
			best_part = part;
		}
	}
	return best ? *best : (function_change){0};
}

void comparison_make(comparison *c, const side sides[SIDES], machine_bounds bounds)
{
	*c = (comparison){.sides = sides, .names = profile_new()};
	c->time_noise = fmin(bounds.blind, FUNCTION_CHANGE_MIN);
	c->noise = is_timed(c) ? c->time_noise : 0;
	unite_names(c);
	choose_divisors(c);
	c->same_mix = have_same_mix(c);
	choose_grains(c);

	call_tree cpu[SIDES] = {call_tree_new(c->names, &c->values[BEFORE], types[TYPE_CPU].measure, CALLS_BY_LINE),
		call_tree_new(c->names, &c->values[AFTER], types[TYPE_CPU].measure, CALLS_BY_LINE)};
	c->machine = machine_estimate(sides, cpu, c->divisors, bounds);
	c->whole = differ(c, sides[BEFORE].total, sides[AFTER].total, cpu[BEFORE].items->total);
	list_functions(c, &cpu[BEFORE]);
	call_tree_free(&cpu[BEFORE]);
	call_tree_free(&cpu[AFTER]);
	judge_whole(c);
	c->culprit = find_culprit(c);
}

void comparison_sort(comparison *c, bool self)
{
	ARRAY_SORT(c->functions, self ? by_self : by_total);
}

bool comparison_is_rough(const comparison *c)
{
	return caveats_samples_tell(c->sides->type) &&
		MIN(c->sides[BEFORE].samples, c->sides[AFTER].samples) < CAVEATS_SAMPLES_ENOUGH;
}

void comparison_free(comparison *c)
{
	cells_free(&c->values[BEFORE]);
	cells_free(&c->values[AFTER]);
	ARRAY_FREE(c->functions);
	profile_free(c->names);
}
