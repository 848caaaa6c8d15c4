#include "archive/thinning.h"

#include <math.h>
#include <string.h>

#define THRESHOLD_ROUNDS 8
#define SCALE_ROUNDS 30

/* The cells of one group, among those of a stratum. */
typedef struct {
	block_cell *first, *end;
	uint32_t group;
	unsigned kind;
	size_t count;
	double totals[2];
	double claim; /* to the budget */
} unit;

typedef ARRAY(unit) unit_list;
typedef ARRAY(block_cell *) run;

block_cells thinning_begin(tally *from, const profile_order *order)
{
	cells *all = &from->cells;
	cells_sort(all, order);
	size_t *starts = memory_alloc(from->strata.count + 1, sizeof(*starts));
	cell_row row;
	for (size_t at = 0; at < all->count; starts[row.key.detail + 1]++) {
		at = cells_row(all, at, &row);
	}
	for (size_t stratum = 0; stratum < from->strata.count; stratum++) {
		starts[stratum + 1] += starts[stratum];
	}
	size_t count = starts[from->strata.count];
	block_cells made = {{memory_alloc(count, sizeof(block_cell)), count, count}, from->groups};
	for (size_t at = 0; at < all->count;) {
		at = cells_row(all, at, &row);
		block_cell *to = &made.cells.items[starts[row.key.detail]++];
		*to = (block_cell){row.key.detail, row.key.step, row.key.stack, row.key.labels, {0}};
		memcpy(to->columns, row.values, sizeof(to->columns));
	}
	free(starts);
	cells_free(all);
	return made;
}

void thinning_regroup(block_cells *of, unsigned groups)
{
	size_t kept = 0;
	of->groups = MIN(of->groups, groups);
	ARRAY_EACH (each, of->cells) {
		each->group = tally_group(each->group, of->groups);
		block_cell *last = kept ? &of->cells.items[kept - 1] : NULL;
		if (last && memcmp(last, each, offsetof(block_cell, columns)) == 0) {
			for (size_t column = 0; column < COLUMNS; column++) {
				sum_add(&last->columns[column], each->columns[column]);
			}
		} else {
			of->cells.items[kept++] = *each;
		}
	}
	of->cells.count = kept;
}

/* The second value of time counts its observations, and goes where the first does. */
static bool has_two_values(unsigned kind)
{
	return !kind_is_in(kind, TIME_KINDS);
}

/* Kinds share the budget by class: time first. */
static unsigned class_of(unsigned kind)
{
	return kind_is_in(kind, TIME_KINDS) ? SONDE_SAMPLE_CPU : kind_is_in(kind, IO_KINDS) ? SONDE_SAMPLE_IO_READ : kind;
}

/* By the square root of weight, so that a rare endpoint keeps some detail too. */
static void weigh_claims(unit_list *units)
{
	static const double shares[KINDS] = {[SONDE_SAMPLE_CPU] = 10,
		[SONDE_SAMPLE_ALLOC] = 3,
		[SONDE_SAMPLE_EXCEPTION] = 1,
		[SONDE_SAMPLE_OPERATION] = 3,
		[SONDE_SAMPLE_IO_READ] = 1};
	double sums[KINDS] = {0};
	ARRAY_EACH (each, *units) {
		each->claim = sqrt(each->totals[0] + 1);
		sums[class_of(each->kind)] += each->claim;
	}
	ARRAY_EACH (each, *units) {
		each->claim *= shares[class_of(each->kind)] / sums[class_of(each->kind)];
	}
}

static unit_list list_units(block_cells *of, const tally *strata)
{
	unit_list units = {0};
	for (block_cell *first = of->cells.items, *end = first; first < of->cells.items + of->cells.count; first = end) {
		unit groups[PROFILE_GROUPS] = {0};
		for (; end < of->cells.items + of->cells.count && end->stratum == first->stratum; end++) {
			groups[end->group].count++;
			groups[end->group].totals[0] += (double) end->columns[COLUMN_FIRST];
			groups[end->group].totals[1] += (double) end->columns[COLUMN_SECOND];
		}
		for (uint32_t group = 0; group < PROFILE_GROUPS; group++) {
			const unit *sums = &groups[group];
			if (sums->count) {
				ARRAY_PUSH(units,
					(unit){first, end, group, strata->strata.items[first->stratum].key.kind, sums->count,
						{sums->totals[0], sums->totals[1]}, 0});
			}
		}
	}
	weigh_claims(&units);
	return units;
}

static size_t allowance(const unit *of, double scale)
{
	return (size_t) fmin((double) of->count, 1 + scale * of->claim);
}

/* What some units cannot use goes to the others. */
static double choose_scale(const unit_list *units, size_t budget)
{
	double low = 1, high = 1e15;
	for (int round = 0; round < SCALE_ROUNDS; round++) {
		double scale = sqrt(low * high);
		size_t sum = 0;
		ARRAY_EACH (each, *units) {
			sum += allowance(each, scale);
		}
		*(sum > budget + units->count ? &high : &low) = scale;
	}
	return low;
}

static double mass_of(const unit *in, const block_cell *of)
{
	double first = (double) of->columns[COLUMN_FIRST] / fmax(in->totals[0], 1);
	return first + (has_two_values(in->kind) ? (double) of->columns[COLUMN_SECOND] / fmax(in->totals[1], 1) : 0);
}

/* The mass of a run, such that the runs and the cells that are heavier number about `allowed`. */
static double choose_threshold(const unit *of, size_t allowed)
{
	double threshold = INFINITY;
	for (size_t round = 0, known = SIZE_MAX; round < THRESHOLD_ROUNDS && allowed > 1; round++) {
		size_t heavy = 0;
		double light = 0;
		for (const block_cell *each = of->first; each < of->end; each++) {
			double mass = each->group == of->group ? mass_of(of, each) : 0;
			heavy += mass >= threshold;
			light += mass < threshold ? mass : 0;
		}
		if (heavy == known || heavy >= allowed || light <= 0) {
			break;
		}
		known = heavy;
		threshold = light / (double) (allowed - heavy);
	}
	return threshold;
}

/* Moves a value, and the columns that go with it, to the cell that `chance` points at. Gives the variance of that. */
static double gather(const run *light, unsigned value, unsigned stride, double chance)
{
	double total = 0, squares = 0, passed = 0;
	ARRAY_EACH (each, *light) {
		double weight = (double) (*each)->columns[value];
		total += weight;
		squares += weight * weight;
	}
	block_cell *chosen = light->items[0];
	ARRAY_EACH (each, *light) {
		chosen = passed <= chance * total && (*each)->columns[value] ? *each : chosen;
		passed += (double) (*each)->columns[value];
	}
	ARRAY_EACH (each, *light) {
		for (unsigned column = value; *each != chosen && column < COLUMNS; column += stride) {
			sum_add(&chosen->columns[column], (*each)->columns[column]);
			(*each)->columns[column] = 0;
		}
	}
	return total * total - squares;
}

static double close_run(run *light, unsigned kind, uint64_t *draws)
{
	double chance = (double) (map_mix(map_mix((*draws)++)) >> 11) * 0x1p-53;
	double variance = gather(light, COLUMN_FIRST, has_two_values(kind) ? 2 : 1, chance);
	if (has_two_values(kind)) {
		gather(light, COLUMN_SECOND, 2, chance);
	}
	light->count = 0;
	return variance;
}

static double thin_unit(const unit *of, size_t allowed, uint64_t *draws)
{
	double threshold = choose_threshold(of, allowed), in_run = 0, variance = 0;
	run light = {0};
	for (block_cell *each = of->first; each < of->end; each++) {
		double mass = mass_of(of, each);
		if (each->group != of->group || mass >= threshold) {
			continue;
		}
		ARRAY_PUSH(light, each);
		in_run += mass;
		if (in_run >= threshold) {
			variance += close_run(&light, of->kind, draws);
			in_run -= threshold;
		}
	}
	variance += light.count ? close_run(&light, of->kind, draws) : 0;
	ARRAY_FREE(light);
	return variance;
}

void thinning_apply(block_cells *of, tally *strata, size_t budget, uint64_t seed)
{
	unit_list units = list_units(of, strata);
	double scale = choose_scale(&units, budget);
	ARRAY_EACH (each, units) {
		size_t allowed = allowance(each, scale);
		if (allowed < each->count) {
			strata->strata.items[each->first->stratum].variance += thin_unit(each, allowed, &seed);
		}
	}
	ARRAY_FREE(units);
	static const int64_t nothing[COLUMNS];
	size_t kept = 0;
	ARRAY_EACH (each, of->cells) {
		of->cells.items[kept] = *each;
		kept += memcmp(each->columns, nothing, sizeof(nothing)) != 0;
	}
	of->cells.count = kept;
}
