#include "archive/rollup.h"

#include "archive/block_writer.h"
#include "read/reader.h"
#include "util/stop.h"

/* These bound the memory. */
#define MERGED_MAX 24
#define CELLS_MAX 400000
/* A pass leaves a block at each end of a minute, which costs less to read than to join. */
#define SIBLINGS_MAX 2

static void on_sample(void *to, const profile_sample *sample)
{
	tally_add_sample(to, sample, sample->sum->most);
}

static void on_event(void *to, const profile_event *event)
{
	tally_add_event(to, event, event->again);
}

static void on_counter(void *to, const profile_segment *segment, string_id name, int64_t increase, int64_t time)
{
	tally_add_counter(to, segment, name, increase, time);
}

static void on_batch(void *to, const profile_batch *batch)
{
	tally_add_batch(to, batch);
}

static void on_source(void *to, const profile_source *source)
{
	tally_add_source(to, source);
}

/* Takes the loaded blocks' parcels. */
static void write_sum(database *db, const block *to, block_list *loaded)
{
	catalog parts = {0};
	stored_part *stored = memory_alloc(loaded->count, sizeof(*stored));
	for (size_t i = 0; i < loaded->count; i++) {
		stored[i] = (stored_part){STORED_BLOCK, loaded->items[i].parcel, false};
		ARRAY_PUSH(parts.segments, scan_stored(&stored[i], HISTORY_FILE));
	}
	profile *p = profile_new();
	p->verbatim = true;
	tally sums = block_new_tally(to->level);
	profile_visitor visitor = {
		&sums, .sample = on_sample, .event = on_event, .counter = on_counter, .batch = on_batch, .source = on_source};
	reader_read(p, &parts, NULL, &visitor, READER_WARN_DAMAGE);
	catalog_free(&parts);
	free(stored);
	blocks_free(loaded);
	profile_order order = profile_order_stacks(p);
	block_write(db, to, &sums, p, &order);
	profile_order_free(&order);
	profile_free(p);
}

/* At their own level, the new block takes the place of the old ones. */
static void merge(database *db, const block *first, size_t count, int level)
{
	block made = {.level = level, .start = history_floor(first->start, history_step(level))};
	block_list loaded = {0}, lost = {0};
	for (const block *each = first; each < first + count; each++) {
		time_span_merge(&made.times, each->times);
		ARRAY_PUSH(loaded, *each);
	}
	database_begin(db);
	blocks_load(db, &loaded, CELLS_MAX, &lost);
	ARRAY_EACH (each, lost) {
		database_add_gap(db, GAP_DAMAGE, each->times.first, each->times.last);
	}
	blocks_free(&lost);
	blocks_insert(db, &made);
	write_sum(db, &made, &loaded);
	for (const block *each = first; each < first + count; each++) {
		if (each->level == level) {
			DATABASE_RUN(db, "UPDATE blocks SET parent = ? WHERE parent = ?", NUMBER(made.id), NUMBER(each->id));
			DATABASE_RUN(db, "DELETE FROM blocks WHERE id = ?", NUMBER(each->id));
		} else {
			DATABASE_RUN(db, "UPDATE blocks SET parent = ? WHERE id = ?", NUMBER(made.id), NUMBER(each->id));
		}
	}
	database_commit(db);
}

/* Merges the blocks of one level that have no parent, into each step of `target` that has ended by then and has more
 * than `few`. Returns whether it did. */
static bool merge_steps(database *db, int level, int target, int64_t time, size_t few)
{
	block_list all = {0};
	blocks_list(db,
		DATABASE_SELECT(db,
			"SELECT " BLOCK_COLUMNS " FROM blocks WHERE parent = 0 AND +level = ? AND start < ? ORDER BY start, id",
			NUMBER(level), NUMBER(history_floor(time, history_step(target)))),
		&all);
	bool merged = false;
	for (size_t first = 0, end = 1; end <= all.count && !db->error && !stop_requested(); end++) {
		int64_t step = history_step(target), start = history_floor(all.items[first].start, step);
		if (end == all.count || history_floor(all.items[end].start, step) != start || end - first == MERGED_MAX) {
			if (end - first > few) {
				merge(db, all.items + first, end - first, target);
				merged = true;
			}
			first = end;
		}
	}
	blocks_free(&all);
	return merged;
}

void rollup_run(database *db, int64_t time)
{
	for (int level = 0; level < HISTORY_LEVELS; level++) {
		while (merge_steps(db, level, level, INT64_MAX, SIBLINGS_MAX)) {
		}
		if (level + 1 < HISTORY_LEVELS) {
			merge_steps(db, level, level + 1, time, 0);
		}
	}
}

void rollup_restore(database *db, const block *of)
{
	block_list loaded = {0}, lost = {0};
	ARRAY_PUSH(loaded, *of);
	database_begin(db);
	blocks_load(db, &loaded, CELLS_MAX, &lost);
	if (!lost.count) {
		write_sum(db, of, &loaded);
	}
	database_commit(db);
	blocks_free(&loaded);
	blocks_free(&lost);
}
