#include "history/blocks.h"

#include "history/parcel.h"

bool blocks_parse(sqlite3_stmt *row, block *found)
{
	*found = (block){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1), sqlite3_column_int(row, 2),
		sqlite3_column_int64(row, 3), {sqlite3_column_int64(row, 4), sqlite3_column_int64(row, 5)}, {0}};
	return found->level >= 0 && found->level < HISTORY_LEVELS &&
		history_floor(found->times.first, history_step(found->level)) == found->start &&
		history_floor(found->times.last, history_step(found->level)) == found->start;
}

void blocks_list(database *db, sqlite3_stmt *rows, block_list *to)
{
	for (block found; database_next(db, rows);) {
		if (blocks_parse(rows, &found)) {
			ARRAY_PUSH(*to, found);
		} else {
			database_fail(db, SQLITE_CORRUPT, "its list of blocks is damaged");
		}
	}
}

time_span blocks_extent(database *db)
{
	int64_t forgotten = database_setting(db, HISTORY_FORGOTTEN);
	sqlite3_stmt *row = DATABASE_SELECT(
		db, "SELECT min(first), max(last) FROM blocks WHERE parent = 0 AND start >= ?", NUMBER(forgotten));
	return database_span(db, row);
}

uint64_t blocks_seal(const block *of)
{
	return (uint64_t) of->start + (uint64_t) of->level;
}

/* A block that lacks a grade gives the next below it. */
static int choose_grade(database *db, const block_list *all, int64_t cells_max)
{
	int64_t sums[HISTORY_GRADES] = {0};
	ARRAY_EACH (each, *all) {
		int64_t cells[HISTORY_GRADES] = {0};
		sqlite3_stmt *row = DATABASE_SELECT(db, "SELECT grade, cells FROM grades WHERE block = ?", NUMBER(each->id));
		while (database_next(db, row)) {
			for (int grade = MAX(sqlite3_column_int(row, 0), 0); grade < HISTORY_GRADES; grade++) {
				cells[grade] = MAX(cells[grade], sqlite3_column_int64(row, 1));
			}
		}
		for (int grade = 0; grade < HISTORY_GRADES; grade++) {
			sum_add(&sums[grade], cells[grade]);
		}
	}
	int grade = HISTORY_GRADES - 1;
	while (grade && sums[grade] > cells_max) {
		grade--;
	}
	return grade;
}

static bool load(database *db, block *of, int best)
{
	for (int tried = 0; tried < HISTORY_GRADES && !db->error; tried++) {
		int grade = tried <= best ? best - tried : tried;
		sqlite3_stmt *row =
			DATABASE_SELECT(db, "SELECT data FROM grades WHERE block = ? AND grade = ?", NUMBER(of->id), NUMBER(grade));
		if (database_next(db, row) && parcel_fetch(&of->parcel, row, 0, blocks_seal(of))) {
			return true;
		}
		if (database_is_damaged(db)) {
			database_forgive(db);
		}
	}
	return false;
}

static bool add_children(database *db, const block *of, block_list *to)
{
	size_t count = to->count;
	if (of->level && of->start >= database_setting(db, HISTORY_DROPPED + of->level - 1)) {
		blocks_list(db,
			DATABASE_SELECT(db, "SELECT " BLOCK_COLUMNS " FROM blocks WHERE parent = ? AND level = ?", NUMBER(of->id),
				NUMBER(of->level - 1)),
			to);
	}
	return to->count > count;
}

void blocks_load(database *db, block_list *wanted, int64_t cells_max, block_list *lost)
{
	int grade = choose_grade(db, wanted, cells_max);
	size_t kept = 0;
	for (size_t i = 0; i < wanted->count; i++) {
		block each = wanted->items[i];
		if (load(db, &each, grade)) {
			wanted->items[kept++] = each;
		} else if (!add_children(db, &each, wanted)) {
			ARRAY_PUSH(*lost, each);
		}
	}
	wanted->count = kept;
}

void blocks_free(block_list *list)
{
	ARRAY_EACH (each, *list) {
		buffer_free(&each->parcel);
	}
	ARRAY_FREE(*list);
}

void blocks_insert(database *db, block *added)
{
	DATABASE_RUN(db, "INSERT INTO blocks (level, start, first, last, parent) VALUES (?, ?, ?, ?, ?)",
		NUMBER(added->level), NUMBER(added->start), NUMBER(added->times.first), NUMBER(added->times.last),
		NUMBER(added->parent));
	added->id = sqlite3_last_insert_rowid(db->handle);
}

void blocks_put_grade(database *db, const block *of, int grade, int64_t cells, const buffer *records)
{
	buffer parcel = parcel_pack(records, blocks_seal(of));
	DATABASE_RUN(db, "INSERT INTO grades VALUES (?, ?, ?, ?)", NUMBER(of->id), NUMBER(grade), NUMBER(cells),
		BYTES(parcel.data, parcel.length));
	buffer_free(&parcel);
}
