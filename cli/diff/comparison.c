#include "diff/comparison.h"

#include <math.h>

/* The whole is one test, not hundreds. */
#define WHOLE_THRESHOLD 2
/* With fewer requests, their spread is not known. */
#define REQUESTS_MIN 10
/* A culprit accounts for this much of what the function that grew most does. */
#define CULPRIT_SHARE 0.6

static bool is_timed(const comparison *c)
{
	return type_unit(c->sides->type) == UNIT_NANOSECONDS;
}

static void translate(comparison *c, int which, const costs *from, const function_id *ids)
{
	stack_id *stacks = memory_alloc(from->count, sizeof(*stacks));
	for (stack_id stack = 1; stack < from->count; stack++) {
		if (from->total[stack]) {
			frame_id frame = profile_add_frame(c->names, ids[profile_stack_leaf(from->p, stack)->function], 0);
			stacks[stack] = profile_add_stack(c->names, stacks[profile_stack_parent(from->p, stack)], frame);
			*ARRAY_AT(c->values[which].self[c->sides->type], stacks[stack]) += from->self[stack];
		}
	}
	free(stacks);
}

static void unite_names(comparison *c)
{
	costs own[SIDES];
	function_id *ids[SIDES];
	for (int which = BEFORE; which < SIDES; which++) {
		own[which] = costs_new(c->sides[which].p, &c->sides[which].values, c->sides->type);
	}
	match_functions(c->names, own, ids);
	for (int which = BEFORE; which < SIDES; which++) {
		translate(c, which, &own[which], ids[which]);
		costs_free(&own[which]);
		free(ids[which]);
	}
}

static void choose_divisors(comparison *c)
{
	const side *old = &c->sides[BEFORE], *new = &c->sides[AFTER];
	bool served = old->served && new->served, scripts = !old->served && !new->served && old->scripts &&new->scripts;
	for (int which = BEFORE; which < SIDES; which++) {
		c->divisors[which] = served ? (double) c->sides[which].served : scripts ? (double) c->sides[which].scripts : 1;
	}
	c->per_request = served || c->divisors[BEFORE] > 1 || c->divisors[AFTER] > 1;
	/* A heap is a level: it does not add up over requests. */
	if (old->type == TYPE_HEAP || old->type == TYPE_HEAP_PEAK) {
		c->divisors[BEFORE] = c->divisors[AFTER] = 1;
		c->per_request = false;
	}
}

/* By function id: how deep it is called at the most. The caller frees it. */
static uint32_t *deepest_calls(const profile *p)
{
	uint32_t *of_stack = memory_alloc(p->stacks.count, sizeof(*of_stack));
	uint32_t *of_function = memory_alloc(profile_function_count(p), sizeof(*of_function));
	for (stack_id stack = 1; stack < p->stacks.count; stack++) {
		uint32_t *deepest = &of_function[profile_stack_leaf(p, stack)->function];
		of_stack[stack] = of_stack[profile_stack_parent(p, stack)] + 1;
		*deepest = of_stack[stack] > *deepest ? of_stack[stack] : *deepest;
	}
	free(of_stack);
	return of_function;
}

static void list_functions(comparison *c)
{
	uint32_t *depths = deepest_calls(c->names);
	ranking sums[SIDES];
	for (int which = BEFORE; which < SIDES; which++) {
		costs united = costs_new(c->names, &c->values[which], c->sides->type);
		sums[which] = costs_by_function(&united);
		costs_free(&united);
	}
	for (function_id function = 1; function < profile_function_count(c->names); function++) {
		ranking_row old = ranking_get(&sums[BEFORE], function), new = ranking_get(&sums[AFTER], function);
		function_change change = {
			.function = function,
			.depth = depths[function],
			.self = {(double) old.self / c->divisors[BEFORE], (double) new.self / c->divisors[AFTER], 0, false},
			.total = {(double) old.total / c->divisors[BEFORE], (double) new.total / c->divisors[AFTER], 0, false},
		};
		if (old.total || new.total) {
			ARRAY_PUSH(c->functions, change);
		}
	}
	ranking_free(&sums[BEFORE]);
	ranking_free(&sums[AFTER]);
	free(depths);
}

double comparison_variance(const comparison *c, double before, double after)
{
	return before * c->sides[BEFORE].grain / c->divisors[BEFORE] + after * c->sides[AFTER].grain / c->divisors[AFTER];
}

/* Judges `of` against what it would be if everything had changed by `factor`. */
static void judge(const comparison *c, difference *of, double factor)
{
	/* Both sides get the pooled estimate, so that a side without samples is not taken to be certain. */
	double old_samples = (double) c->sides[BEFORE].samples, new_samples = (double) c->sides[AFTER].samples;
	double expected = factor * of->before;
	double pooled = (expected * (old_samples + 1) + of->after * (new_samples + 1)) / (old_samples + new_samples + 2);
	double variance = comparison_variance(c, factor * pooled, pooled);
	if (is_timed(c)) {
		/* The clocks give the whole exactly: samples only divide it. */
		variance *= fmax(0, 1 - (of->before + of->after) / (c->whole.before + c->whole.after));
	}
	double excess = of->after - expected;
	of->score = excess / sqrt(variance + 1e-12 * pooled * pooled + 1e-12);
	of->real = fabs(of->score) > COMPARISON_THRESHOLD && fabs(excess) > c->noise * fmin(expected, of->after) + 1e-9;
}

/* A busy machine slows all functions alike, and a change of code only some. So the machine's factor is that of the
 * functions whose share has held. */
static double estimate_machine(const comparison *c)
{
	double overall = c->whole.after / c->whole.before;
	difference changed = {0}, caller = {0};
	for (size_t i = 0; i < c->functions.count; i++) {
		difference self = c->functions.items[i].self, total = c->functions.items[i].total;
		judge(c, &self, overall);
		judge(c, &total, overall);
		/* A share that rises pushes the others down: only those that moved with the whole can be its cause. */
		double direction = overall >= 1 ? 1 : -1;
		if (self.score * direction > COMPARISON_THRESHOLD) {
			changed.before += self.before;
			changed.after += self.after;
		}
		if (total.score * direction > fmax(COMPARISON_THRESHOLD, caller.score * direction)) {
			caller = total;
		}
	}
	changed = fabs(caller.after - caller.before) > fabs(changed.after - changed.before) ? caller : changed;
	double rest = c->whole.before - changed.before;
	double factor = rest > 0 ? (c->whole.after - changed.after) / rest : 1;
	return factor > 1 + c->noise || factor < 1 / (1 + c->noise) ? 1 : factor;
}

static void judge_whole(comparison *c)
{
	double variance = is_timed(c) ? 0 : comparison_variance(c, c->whole.before, c->whole.after);
	if (c->sides[BEFORE].served >= REQUESTS_MIN && c->sides[AFTER].served >= REQUESTS_MIN) {
		for (int which = BEFORE; which < SIDES; which++) {
			variance += c->sides[which].request_variance / (double) c->sides[which].served;
		}
	}
	/* The machine may excuse a part of the change, but never adds to it. */
	double raw = c->whole.after - c->whole.before, excess = c->whole.after - c->machine * c->whole.before;
	excess = raw > 0 ? fmax(0, fmin(raw, excess)) : fmin(0, fmax(raw, excess));
	c->change = excess / c->whole.before;
	c->whole.real = fabs(c->change) > 1e-9 && fabs(excess) > WHOLE_THRESHOLD * sqrt(variance);
}

void comparison_make(comparison *c, const side sides[SIDES], double noise)
{
	*c = (comparison){.sides = sides, .names = profile_new()};
	c->noise = is_timed(c) ? noise : 0;
	unite_names(c);
	choose_divisors(c);
	c->whole.before = (double) sides[BEFORE].total / c->divisors[BEFORE];
	c->whole.after = (double) sides[AFTER].total / c->divisors[AFTER];
	list_functions(c);
	c->machine = c->whole.before > 0 ? estimate_machine(c) : 1;
	for (size_t i = 0; i < c->functions.count; i++) {
		judge(c, &c->functions.items[i].self, c->machine);
		judge(c, &c->functions.items[i].total, c->machine);
	}
	judge_whole(c);
}

void comparison_free(comparison *c)
{
	model_free(&c->values[BEFORE]);
	model_free(&c->values[AFTER]);
	ARRAY_FREE(c->functions);
	profile_free(c->names);
}

static double growth_of(const comparison *c, const function_change *change)
{
	sonde_function_kind kind = profile_function_at(c->names, change->function)->kind;
	bool editable = kind != SONDE_FUNCTION_BUILTIN && kind != SONDE_FUNCTION_MARKER;
	return editable ? change->total.after - c->machine * change->total.before : 0;
}

/* Its callers grew as much as it did, so the culprit is the one for which that growth is the largest part. */
const function_change *comparison_culprit(const comparison *c)
{
	double most = 0, best_part = 0;
	const function_change *best = NULL;
	for (size_t i = 0; i < c->functions.count; i++) {
		most = fmax(most, growth_of(c, &c->functions.items[i]));
	}
	for (size_t i = 0; i < c->functions.count; i++) {
		const function_change *change = &c->functions.items[i];
		double growth = growth_of(c, change);
		double part = growth > 0 && growth >= CULPRIT_SHARE * most ? growth / change->total.after : 0;
		if (part > best_part || (best && part >= best_part && change->depth > best->depth)) {
			best = change;
			best_part = part;
		}
	}
	return best;
}
