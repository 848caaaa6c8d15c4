#include "analysis/machine.h"

#include <math.h>

/* In standard deviations. Hundreds of functions are tested at once, so two would be passed by chance. */
#define THRESHOLD 3.5
/* Less will do for the few large functions, once the whole has changed enough to want a cause. */
#define THRESHOLD_SUSPICIOUS 2.5
#define LARGE_SHARE 0.1
/* A machine does not slow all kinds of work quite alike. */
#define UNEVENNESS 0.15
/* Of the CPU time: what a yardstick needs, and what an explanation may leave unexplained. */
#define YARDSTICK_MIN 0.1
#define MISFIT_MAX 0.03
#define REFUTING_SHARE 0.5
/* The largest function's share, for a program to show whether shares have held, and to be called broad. */
#define WITNESS_SHARE_MAX 0.8
#define BROAD_SHARE_MAX 0.3
#define WITNESS_SAMPLES_MIN 500

/* Some of the program, as its share of each side's CPU time. */
typedef struct {
	double before, after;
} part;

typedef struct {
	double samples[SIDES];
	bool suspicious;
	part risen, fallen;
} evidence;

/* The two-proportion z-test, as a multiple of the threshold. */
static double significance(const evidence *e, part of)
{
	double old = e->samples[BEFORE], new = e->samples[AFTER], pooled = (of.before * old + of.after * new) / (old + new);
	double deviation = sqrt(fmax(pooled * (1 - pooled), 1 / (old + new)) * (1 / old + 1 / new));
	return (of.after - of.before) / deviation /
		(e->suspicious && pooled >= LARGE_SHARE ? THRESHOLD_SUSPICIOUS : THRESHOLD);
}

static bool stands_out(part of)
{
	double own = of.after * (1 - of.before), others = of.before * (1 - of.after);
	return fmax(own, others) > (1 + UNEVENNESS) * fmin(own, others);
}

/* What rose (direction 1) or fell (-1): all functions whose self did, or else the one whose total did most surely. */
static part find_moved(const evidence *e, const call_tree cpu[SIDES], const ranking sums[SIDES], double direction)
{
	double old_whole = (double) cpu[BEFORE].items->total, new_whole = (double) cpu[AFTER].items->total, surest = 1;
	part leaves = {0}, caller = {0};
	for (function_id function = 1; function < profile_function_count(cpu->p); function++) {
		ranking_row old = ranking_get(&sums[BEFORE], function), new = ranking_get(&sums[AFTER], function);
		part self = {(double) old.self / old_whole, (double) new.self / new_whole};
		part total = {(double) old.total / old_whole, (double) new.total / new_whole};
		if (direction * significance(e, self) > 1 && stands_out(self)) {
			leaves.before += self.before;
			leaves.after += self.after;
		}
		if (direction * significance(e, total) > surest && stands_out(total)) {
			surest = direction * significance(e, total);
			caller = total;
		}
	}
	return fabs(caller.after - caller.before) > fabs(leaves.after - leaves.before) ? caller : leaves;
}

/* How the share of everything else changed, or 0 if too little is left to tell. */
static double ratio_without(part changed)
{
	return 1 - changed.before >= YARDSTICK_MIN && changed.after < 1 ? (1 - changed.after) / (1 - changed.before) : 0;
}

/* Whether `other` merely went along with a yardstick that changed by `ratio`. */
static bool fits(const evidence *e, double ratio, part other)
{
	part scaled = {ratio * other.before, other.after};
	return ratio > 0 && (fabs(scaled.after - scaled.before) <= MISFIT_MAX || fabs(significance(e, scaled)) <= 1);
}

static double distance_from_one(double factor)
{
	return factor > 0 ? fmax(factor, 1 / factor) : INFINITY;
}

/* A share that rises pushes the others down, so "A got slower" and "all but A got faster" look the same. Where both
 * fit, the one that asks less of the machine wins. */
static double choose_factor(const evidence *e, double overall)
{
	double if_slower = ratio_without(e->risen), if_faster = ratio_without(e->fallen);
	bool slower_fits = fits(e, if_slower, e->fallen), faster_fits = fits(e, if_faster, e->risen);
	if (slower_fits && faster_fits) {
		slower_fits = distance_from_one(overall * if_slower) <= distance_from_one(overall * if_faster);
	}
	if (slower_fits || faster_fits) {
		return overall * (slower_fits ? if_slower : if_faster);
	}
	return overall * ratio_without((part){e->risen.before + e->fallen.before, e->risen.after + e->fallen.after});
}

/* The share of BEFORE in functions, each with its built-ins, whose share clearly did not change by `ratio`. */
static double share_against(const evidence *e, const call_tree cpu[SIDES], const ranking sums[SIDES], double ratio)
{
	double against = 0;
	for (size_t i = 0; i < sums[BEFORE].rows.count; i++) {
		ranking_row old = sums[BEFORE].rows.items[i], new = ranking_get(&sums[AFTER], old.key);
		double share = (double) old.self / (double) cpu[BEFORE].items->total;
		part scaled = {ratio * share, (double) new.self / (double) cpu[AFTER].items->total};
		if (share > 0 && fabs(significance(e, scaled)) > 1 &&
			distance_from_one(scaled.after / scaled.before) > 1 + UNEVENNESS) {
			against += share;
		}
	}
	return against;
}

/* Allocation does not depend on the machine: if it went at least half the way of the time, the work has changed. */
static bool work_followed(const side sides[SIDES], const strata *groups, double factor)
{
	estimate of = estimate_of_all(types[TYPE_ALLOC].measure, scope_of_all(groups), 1);
	double variance = 0;
	for (int which = BEFORE; which < SIDES; which++) {
		variance += (double) sides[which].data->variances[TYPE_ALLOC] / pow(groups->divisors[which], 2);
	}
	return of.before > 0 && fabs(of.after - of.before) > THRESHOLD * sqrt(fmax(variance, of.variance)) &&
		(of.after / of.before - 1) / (factor - 1) > 0.5;
}

/* A machine slows all endpoints alike too. They refute the factor if a yardstick's worth of them surely did not follow
 * it, and kept their speed. */
static bool endpoints_held(const strata *groups, double factor)
{
	double held = 0, all = 0;
	for (size_t i = 0; i < groups->endpoints; i++) {
		const stratum *each = &groups->compared.items[i];
		estimate of = estimate_of_all(types[TYPE_CPU].measure, (scope){groups, each, 1}, factor);
		double excess = fabs(of.after - of.expected), weight = of.before * (double) stratum_fewest(each);
		bool refutes = stratum_fewest(each) >= STRATA_REQUESTS_MIN && excess > THRESHOLD * sqrt(of.variance) &&
			fabs(of.after - of.before) < excess / 2;
		held += refutes ? weight : 0;
		all += weight;
	}
	return held > YARDSTICK_MIN * all;
}

machine_speed machine_estimate(const side sides[SIDES], const strata *groups, const call_tree cpu[SIDES],
	const double divisors[SIDES], machine_bounds bounds)
{
	const machine_speed steady = {1, false};
	evidence e = {.samples = {(double) sides[BEFORE].cpu_samples, (double) sides[AFTER].cpu_samples}};
	double fewest = fmin(e.samples[BEFORE], e.samples[AFTER]);
	if (fewest < 1 || !cpu[BEFORE].items->total || !cpu[AFTER].items->total) {
		return steady;
	}
	double overall =
		(double) cpu[AFTER].items->total / divisors[AFTER] / ((double) cpu[BEFORE].items->total / divisors[BEFORE]);
	e.suspicious = distance_from_one(overall) > 1 + bounds.blind;
	ranking sums[SIDES] = {costs_by_function(&cpu[BEFORE]), costs_by_function(&cpu[AFTER])};
	e.risen = find_moved(&e, cpu, sums, 1);
	e.fallen = find_moved(&e, cpu, sums, -1);
	ranking_free(&sums[BEFORE]);
	ranking_free(&sums[AFTER]);

	/* These names have no lines, so a row is a function with the built-ins that it calls. The largest comes first. */
	ranking sites[SIDES] = {costs_by_line(&cpu[BEFORE]), costs_by_line(&cpu[AFTER])};
	double factor = choose_factor(&e, overall);
	double largest = (double) sites[BEFORE].rows.items[0].self / (double) cpu[BEFORE].items->total;
	/* Where several functions changed, the yardstick can be a mean of unlike changes, which fits none of them. */
	double against = share_against(&e, cpu, sites, factor / overall);
	bool refuted = against > REFUTING_SHARE && share_against(&e, cpu, sites, 1 / overall) < against;
	ranking_free(&sites[BEFORE]);
	ranking_free(&sites[AFTER]);

	bool witnessed = largest <= WITNESS_SHARE_MAX && fewest >= WITNESS_SAMPLES_MIN;
	bool uniform = e.risen.after <= 0 && e.fallen.before <= 0;
	if (refuted || distance_from_one(factor) > 1 + (witnessed ? bounds.witnessed : bounds.blind) ||
		(uniform && work_followed(sides, groups, factor)) || endpoints_held(groups, factor)) {
		return steady;
	}
	return (machine_speed){factor, witnessed && largest <= BROAD_SHARE_MAX};
}
