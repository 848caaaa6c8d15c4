#include "read/plan.h"

#include <string.h>

#include "util/text.h"

typedef struct {
	const history *in;
	int64_t from, to; /* at the edges of blocks */
	time_span wanted; /* inclusive */
} range;

/* A release that ran for a day of the month is read as finely as a day is. */
static time_span when_present(history *in, const filter *only)
{
	time_span span = {INT64_MAX, 0};
	sqlite3_stmt *row = DATABASE_SELECT(&in->db, "SELECT first, last, service, env, version, host FROM presences");
	while (database_next(&in->db, row)) {
		bool allowed = true;
		for (int column = 2; column < sqlite3_column_count(row); column++) {
			allowed &= filter_allows(only, sqlite3_column_name(row, column), database_text(row, column));
		}
		if (allowed) {
			span = (time_span){
				MIN(span.first, sqlite3_column_int64(row, 0)), MAX(span.last, sqlite3_column_int64(row, 1))};
		}
	}
	/* Where none matches, the read will tell which values there are. */
	return database_forgive(&in->db) || span.first > span.last ? in->extent : span;
}

static range range_of(history *in, const filter *only, int64_t horizon)
{
	int64_t until = only->until ? only->until : INT64_MAX;
	bool narrows = only->labels.count && !history_gap(in, GAP_DAMAGE, 0, INT64_MAX).last;
	time_span present = narrows ? when_present(in, only) : in->extent;
	range made = {in, history_floor(only->since, history_step(history_level_at(in, only->since))),
		history_ceiling(until, history_step(history_level_at(in, until - 1))), {0}};
	made.from = MAX(made.from, in->forgotten);
	made.to = MIN(made.to, horizon);
	made.wanted = (time_span){MAX(present.first, only->since), MIN(present.last, MIN(until, horizon) - 1)};
	return made;
}

/* The same for all times in a step of the level that it gives. */
static int level_at(const range *in, int coarsest, int64_t time)
{
	int finest = history_level_at(in->in, time), level = MAX(coarsest, finest);
	for (; level > finest; level--) {
		int64_t start = history_floor(time, history_step(level));
		if (start >= in->from && start <= in->to - history_step(level)) {
			break;
		}
	}
	return level;
}

static int earliest_first(const void *left, const void *right)
{
	const block *a = left, *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->id, b->id);
}

static plan cover(history *from, const range *wanted, const block_list *all, int coarsest, int64_t cells_max)
{
	plan made = {0};
	ARRAY_EACH (each, *all) {
		int level = level_at(wanted, coarsest, each->start);
		if (each->level == level || (each->level < level && !each->parent)) {
			ARRAY_PUSH(made.blocks, *each);
		}
	}
	blocks_load(&from->db, &made.blocks, cells_max, &made.lost);
	ARRAY_SORT(made.blocks, earliest_first);
	return made;
}

plan plan_new(history *from, const filter *only, int64_t horizon, plan_budget budget)
{
	range wanted = range_of(from, only, horizon);
	block_list all = {0};
	int coarsest = 0;
	for (int level = 0; level < HISTORY_LEVELS; level++) {
		blocks_list(&from->db,
			DATABASE_SELECT(&from->db,
				"SELECT " BLOCK_COLUMNS " FROM blocks WHERE level = ? AND start >= ? AND start < ? AND last >= ? AND "
				"first <= ?",
				NUMBER(level), NUMBER(wanted.from), NUMBER(wanted.to), NUMBER(wanted.wanted.first),
				NUMBER(wanted.wanted.last)),
			&all);
		coarsest += level < HISTORY_LEVELS - 1 && wanted.wanted.first < wanted.wanted.last &&
			(wanted.wanted.last - wanted.wanted.first) / history_step(level) >= budget.steps;
	}
	plan best = cover(from, &wanted, &all, coarsest, budget.cells);
	/* A block that is lost may be part of a parent that is whole. */
	while (best.lost.count && ++coarsest < HISTORY_LEVELS) {
		plan other = cover(from, &wanted, &all, coarsest, budget.cells);
		if (!other.lost.count) {
			plan_free(&best);
			best = other;
		} else {
			plan_free(&other);
		}
	}
	blocks_free(&all);
	return best;
}

void plan_free(plan *of)
{
	blocks_free(&of->blocks);
	blocks_free(&of->lost);
}
