#include "analysis/comparison.h"

#include <math.h>

#include "analysis/match.h"

/* The whole is one test, not hundreds. */
#define WHOLE_THRESHOLD 2
/* With fewer requests, their spread is not known. */
#define REQUESTS_MIN 10
/* Smaller changes of time, as shares, come and go with caches and timers. */
#define TIME_CHANGE_MIN 0.01
#define FUNCTION_CHANGE_MIN 0.15
#define ROUNDING 1e-9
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
		if (from->total[stack] && c->sides->type == TYPE_WALL) {
			*ARRAY_AT(c->values[which].self[TYPE_CPU], stacks[stack]) +=
				model_self(&c->sides[which].values, TYPE_CPU, stack);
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
	bool served = old->served && new->served;
	bool scripts = !old->served && !new->served && old->scripts > 0 && new->scripts > 0;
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

/* The machine's speed changes only the part of a value that was spent on the CPU. */
static difference differ(const comparison *c, int64_t before, int64_t after, int64_t cpu_before)
{
	return (difference){
		.before = (double) before / c->divisors[BEFORE],
		.after = (double) after / c->divisors[AFTER],
		.expected = ((double) before + (c->machine.factor - 1) * (double) cpu_before) / c->divisors[BEFORE],
	};
}

static void list_functions(comparison *c, const costs *cpu_before)
{
	uint32_t *depths = deepest_calls(c->names);
	ranking sums[SIDES], cpu_sums = costs_by_function(cpu_before);
	for (int which = BEFORE; which < SIDES; which++) {
		costs united = costs_new(c->names, &c->values[which], c->sides->type);
		sums[which] = costs_by_function(&united);
		costs_free(&united);
	}
	for (function_id function = 1; function < profile_function_count(c->names); function++) {
		ranking_row old = ranking_get(&sums[BEFORE], function), new = ranking_get(&sums[AFTER], function);
		ranking_row cpu = ranking_get(&cpu_sums, function);
		function_change change = {
			.function = function,
			.depth = depths[function],
			.self = differ(c, old.self, new.self, cpu.self),
			.total = differ(c, old.total, new.total, cpu.total),
		};
		if (old.total || new.total) {
			ARRAY_PUSH(c->functions, change);
		}
	}
	ranking_free(&sums[BEFORE]);
	ranking_free(&sums[AFTER]);
	ranking_free(&cpu_sums);
	free(depths);
}

double comparison_variance(const comparison *c, double before, double after)
{
	return before * c->sides[BEFORE].grain / c->divisors[BEFORE] + after * c->sides[AFTER].grain / c->divisors[AFTER];
}

static void judge(const comparison *c, difference *of)
{
	/* Both sides get the pooled estimate, so that a side without samples is not taken to be certain. */
	double old_samples = (double) c->sides[BEFORE].samples + 1, new_samples = (double) c->sides[AFTER].samples + 1;
	double pooled = (of->expected * old_samples + of->after * new_samples) / (old_samples + new_samples);
	double variance = comparison_variance(c, c->machine.factor * pooled, pooled);
	if (is_timed(c)) {
		/* The clocks give the whole exactly: samples only divide it. */
		variance *= fmax(0, 1 - (of->before + of->after) / (c->whole.before + c->whole.after));
	}
	double excess = fabs(of->after - of->expected);
	of->real =
		excess > DIFF_THRESHOLD * sqrt(variance) && excess > (c->noise + ROUNDING) * fmin(of->expected, of->after);
}

static void judge_whole(comparison *c)
{
	double variance = is_timed(c) ? 0 : comparison_variance(c, c->whole.before, c->whole.after);
	if (c->sides[BEFORE].served >= REQUESTS_MIN && c->sides[AFTER].served >= REQUESTS_MIN) {
		for (int which = BEFORE; which < SIDES; which++) {
			variance += c->sides[which].request_variance / (double) c->sides[which].served;
		}
	}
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

void comparison_make(comparison *c, const side sides[SIDES], machine_bounds bounds)
{
	*c = (comparison){.sides = sides, .names = profile_new()};
	c->noise = is_timed(c) ? fmin(bounds.blind, FUNCTION_CHANGE_MIN) : 0;
	unite_names(c);
	choose_divisors(c);

	costs cpu[SIDES] = {
		costs_new(c->names, &c->values[BEFORE], TYPE_CPU), costs_new(c->names, &c->values[AFTER], TYPE_CPU)};
	c->machine = machine_estimate(sides, cpu, c->divisors, bounds);
	c->whole = differ(c, sides[BEFORE].total, sides[AFTER].total, cpu[BEFORE].total[0]);
	list_functions(c, &cpu[BEFORE]);
	costs_free(&cpu[BEFORE]);
	costs_free(&cpu[AFTER]);

	for (size_t i = 0; i < c->functions.count; i++) {
		judge(c, &c->functions.items[i].self);
		judge(c, &c->functions.items[i].total);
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
	return editable ? change->total.after - change->total.expected : 0;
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
