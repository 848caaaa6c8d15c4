#include "archive/salvage.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "archive/replacement.h"
#include "archive/rollup.h"
#include "archive/upkeep.h"
#include "history/cases.h"
#include "history/ledger.h"
#include "history/pages.h"
#include "history/parcel.h"
#include "util/files.h"
#include "util/message.h"

/* After so many failures in a row, the rows that are skipped double with each. */
#define SMALL_STEPS 2000

typedef ARRAY(int64_t) id_list;

static void find_bad_segments(database *db, id_list *bad)
{
	sqlite3_stmt *row = DATABASE_SELECT(db, "SELECT " LEDGER_COLUMNS ", rowid FROM segments");
	for (ledger_entry entry; database_next(db, row);) {
		if (!ledger_parse(db, row, &entry) && database_forgive(db)) {
			ARRAY_PUSH(*bad, sqlite3_column_int64(row, sqlite3_column_count(row) - 1));
		}
	}
}

static void find_bad_blocks(database *db, id_list *bad)
{
	sqlite3_stmt *row = DATABASE_SELECT(db, "SELECT " BLOCK_COLUMNS " FROM blocks");
	for (block each; database_next(db, row);) {
		if (!blocks_parse(row, &each)) {
			ARRAY_PUSH(*bad, each.id);
		}
	}
}

static void find_bad_grades(database *db, id_list *bad)
{
	sqlite3_stmt *row = DATABASE_SELECT(
		db, "SELECT grades.rowid, level, start, data FROM grades JOIN blocks ON blocks.id = grades.block");
	while (database_next(db, row)) {
		buffer parcel = {0};
		block of = {.level = sqlite3_column_int(row, 1), .start = sqlite3_column_int64(row, 2)};
		if (!parcel_fetch(&parcel, row, 3, blocks_seal(&of))) {
			ARRAY_PUSH(*bad, sqlite3_column_int64(row, 0));
		}
		buffer_free(&parcel);
	}
}

static void find_bad_cases(database *db, id_list *bad)
{
	case_names names = {.p = profile_new()};
	sqlite3_stmt *rows = DATABASE_SELECT(db, "SELECT " CASE_COLUMNS " FROM cases");
	for (case_row row; cases_next(db, rows, &names, &row);) {
		buffer parcel = {0};
		if (!cases_load(db, &row, &parcel)) {
			ARRAY_PUSH(*bad, row.id);
		}
		buffer_free(&parcel);
	}
	cases_free_names(&names);
	profile_free(names.p);
}

enum {
	TABLE_SETTINGS = 1,
	TABLE_SEGMENTS = 2,
	TABLE_BLOCKS = 4,
	TABLE_GRADES = 8,
	TABLE_CASES = 16,
	TABLE_PRESENCES = 32,
	TABLE_GAPS = 64,
};

typedef struct {
	const char *name;
	unsigned bit;
	bool sealed; /* its rows have checksums of their own, so those of a damaged page are worth a try */
	void (*find_bad)(database *db, id_list *bad);
} table;

static const table tables[] = {
	{"settings", TABLE_SETTINGS, false, NULL},
	{"segments", TABLE_SEGMENTS, true, find_bad_segments},
	{"blocks", TABLE_BLOCKS, false, find_bad_blocks},
	{"grades", TABLE_GRADES, true, find_bad_grades},
	{"contents", TABLE_CASES, true, NULL},
	{"cases", TABLE_CASES, false, find_bad_cases},
	{"presences", TABLE_PRESENCES, false, NULL},
	{"gaps", TABLE_GAPS, false, NULL},
};

void salvage_check(database *db)
{
	/* With no limit on the errors: in this form, SQLite 3.46 takes a number for the name of a table. */
	if (DATABASE_RUN(db, "SELECT count(*) FROM pragma_integrity_check WHERE integrity_check != 'ok'")) {
		database_fail(db, SQLITE_CORRUPT, "its tables are inconsistent");
	}
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		id_list bad = {0};
		if (tables[i].find_bad) {
			tables[i].find_bad(db, &bad);
		}
		if (bad.count) {
			database_fail(db, SQLITE_CORRUPT, "some of its data fails its checksum");
		}
		ARRAY_FREE(bad);
	}
}

/* It keeps its id, so that a second copy adds only what the first lacked. */
static void insert_row(database *to, const char *name, sqlite3_stmt *row)
{
	buffer sql = {0};
	int columns = sqlite3_column_count(row);
	buffer_printf(&sql, "INSERT OR IGNORE INTO %s (rowid", name);
	for (int column = 1; column < columns; column++) {
		buffer_printf(&sql, ", %s", sqlite3_column_name(row, column));
	}
	for (int column = 0; column < columns; column++) {
		buffer_add_text(&sql, column ? ", ?" : ") VALUES (?");
	}
	buffer_add_byte(&sql, ')');
	sqlite3_stmt *insertion = DATABASE_SELECT(to, sql.data);
	for (int column = 0; insertion && column < columns; column++) {
		sqlite3_bind_value(insertion, column + 1, sqlite3_column_value(row, column));
	}
	database_finish(to, insertion);
	buffer_free(&sql);
}

/* Whether a read has failed. Trouble that may pass, such as a lock, ends the salvage rather than cost rows. */
static bool has_failed(database *from, database *to)
{
	if (from->error && !database_is_damaged(from) && from->error != SQLITE_IOERR && from->error != SQLITE_TOOBIG) {
		database_fail(to, from->error, from->problem);
	}
	return database_forgive(from);
}

/* Goes round the rows that cannot be read. Returns whether there were none. */
static bool copy_table(database *to, database *from, const char *name)
{
	char *sql = memory_printf("SELECT rowid, * FROM %s WHERE rowid >= ? ORDER BY rowid", name);
	bool whole = true;
	for (int64_t next = 0, failures = 0; next < INT64_MAX && !to->error; failures++) {
		sqlite3_stmt *row = DATABASE_SELECT(from, sql, NUMBER(next));
		while (database_next(from, row) && !to->error) {
			insert_row(to, name, row);
			next = MAX(next, sqlite3_column_int64(row, 0));
			sum_add(&next, 1);
			failures = 0;
		}
		if (!has_failed(from, to)) {
			break;
		}
		whole = false;
		sum_add(&next, INT64_C(1) << MIN(MAX(failures - SMALL_STEPS, 0), 62));
	}
	free(sql);
	return whole;
}

/* The two indexes have all of a block's row but its exact times. Returns whether they are whole. */
static bool copy_blocks_from_indexes(database *to, database *from)
{
	map parents = {0};
	sqlite3_stmt *row = DATABASE_SELECT(from, "SELECT id, parent FROM blocks INDEXED BY blocks_by_parent");
	while (database_next(from, row)) {
		*map_at(&parents, (uint64_t) sqlite3_column_int64(row, 0)) = (uint64_t) sqlite3_column_int64(row, 1);
	}
	row = DATABASE_SELECT(from, "SELECT id, level, start FROM blocks INDEXED BY blocks_by_start");
	while (database_next(from, row)) {
		int64_t id = sqlite3_column_int64(row, 0);
		unsigned level = MIN((unsigned) sqlite3_column_int(row, 1), HISTORY_LEVELS - 1);
		DATABASE_RUN(to, "INSERT OR IGNORE INTO blocks VALUES (?1, ?2, ?3, ?3, ?3 + ?4 - 1, ?5)", NUMBER(id),
			NUMBER(level), NUMBER(sqlite3_column_int64(row, 2)), NUMBER(history_step((int) level)),
			NUMBER(map_get(&parents, (uint64_t) id)));
	}
	map_free(&parents);
	return !has_failed(from, to);
}

/* Gives the tables that have lost rows. `doubtful` is the same file as `from`, read without its pages' checksums. */
static unsigned copy_tables(database *to, database *from, database *doubtful)
{
	unsigned lost = 0;
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		id_list bad = {0};
		bool whole = copy_table(to, from, tables[i].name);
		if (!whole && tables[i].sealed) {
			copy_table(to, doubtful, tables[i].name);
		} else if (!whole && tables[i].bit == TABLE_BLOCKS) {
			whole = copy_blocks_from_indexes(to, from);
		}
		if (tables[i].find_bad) {
			tables[i].find_bad(to, &bad);
		}
		char *sql = memory_printf("DELETE FROM %s WHERE rowid = ?", tables[i].name);
		ARRAY_EACH (id, bad) {
			DATABASE_RUN(to, sql, NUMBER(*id));
		}
		lost |= whole && !bad.count ? 0 : tables[i].bit;
		free(sql);
		ARRAY_FREE(bad);
	}
	return lost;
}

/* Each history has the same first page, but for its size and its free pages, which a reader can do without. */
static void graft_first_page(const char *path, const char *healthy)
{
	enum {
		SIZE_AND_FREE_PAGES = 28,
		THEIR_LENGTH = 12
	};
	buffer pages = {0};
	int file = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
	if (files_read(open(healthy, O_RDONLY | O_CLOEXEC), SIZE_MAX, &pages) && pages.length >= PAGES_SIZE) {
		memset(pages.data + SIZE_AND_FREE_PAGES, 0, THEIR_LENGTH);
		pages_seal(pages.data, 0);
		(void) !pwrite(file, pages.data, PAGES_SIZE, 0);
	}
	close(file);
	buffer_free(&pages);
}

static bool spool_has_all(database *db, const catalog *spool)
{
	int64_t count = 0;
	ARRAY_EACH (each, spool->segments) {
		uint64_t taken = ledger_find(db, each->id).taken;
		count += taken && taken <= each->length;
	}
	return count == DATABASE_RUN(db, "SELECT count(*) FROM segments") && !database_setting(db, HISTORY_FORGOTTEN) &&
		!database_setting(db, HISTORY_BLIND);
}

/* A child whose parent has lost its row gets a new one, under the block that the old one was most likely in. */
static void adopt_orphans(database *db)
{
	for (int level = 0; level + 1 < HISTORY_LEVELS; level++) {
		DATABASE_RUN(db,
			"INSERT OR IGNORE INTO blocks SELECT parent, ?1 + 1, start - start % ?2, min(first), max(last), "
			"coalesce((SELECT min(id) FROM blocks WHERE level = ?1 + 2 AND start = child.start - child.start % ?3), 0) "
			"FROM blocks AS child WHERE level = ?1 AND parent AND parent NOT IN (SELECT id FROM blocks) GROUP BY "
			"parent",
			NUMBER(level), NUMBER(history_step(level + 1)), NUMBER(history_step(MIN(level + 2, HISTORY_LEVELS - 1))));
	}
	DATABASE_RUN(db, "DELETE FROM grades WHERE block NOT IN (SELECT id FROM blocks)");
	DATABASE_RUN(db, "DELETE FROM contents WHERE id NOT IN (SELECT id FROM cases)");
}

/* What the data itself tells. Where a limit was above its default, that would now erase what it has kept. */
static void restore_settings(database *db, int64_t latest)
{
	int64_t dropped = 0;
	for (int level = HISTORY_LEVELS - 1; level > 0; level--) {
		int64_t end = DATABASE_RUN(db,
			"SELECT max(start) + ? FROM blocks WHERE level = ? AND id NOT IN (SELECT parent FROM blocks)",
			NUMBER(history_step(level)), NUMBER(level));
		dropped = MAX(dropped, end);
		database_set(db, HISTORY_DROPPED + level - 1, dropped);
	}
	history_limits limits = upkeep_limits(db);
	int64_t age = history_ceiling(MIN(latest, units_now()) - blocks_extent(db).first, HISTORY_DAY);
	database_set(db, HISTORY_MAX_AGE, MAX(limits.age, age));
	database_set(db, HISTORY_MAX_SIZE, MAX(limits.size, database_size(db) / 4 * 5));
	database_set(db, HISTORY_SCANNED, MIN(latest, units_now()));
	message_warning("the history's limits were lost; give --max-age and --max-size again if you had set them");
}

static void make_consistent(database *db, unsigned lost, const catalog *spool)
{
	int64_t earliest = units_now();
	ARRAY_EACH (each, spool->segments) {
		earliest = MIN(earliest, scan_times(each).first);
	}
	int64_t latest = DATABASE_RUN(db, "SELECT max(last) FROM blocks");
	bool again = !(lost & (TABLE_SEGMENTS | TABLE_SETTINGS)) && spool_has_all(db, spool);
	if (again || !latest || !DATABASE_RUN(db, "SELECT 1 FROM grades LIMIT 1")) {
		DATABASE_RUN(db, "DELETE FROM blocks");
		DATABASE_RUN(db, "DELETE FROM cases");
		DATABASE_RUN(db, "DELETE FROM segments");
		DATABASE_RUN(db, "DELETE FROM settings WHERE name >= ?", NUMBER(HISTORY_BLIND));
		latest = earliest;
		lost = again ? lost & TABLE_GAPS : TABLE_BLOCKS;
	} else if (lost & TABLE_SEGMENTS) {
		database_set(db, HISTORY_BLIND, latest);
	}
	adopt_orphans(db);
	if (lost & TABLE_SETTINGS) {
		restore_settings(db, latest);
	}
	/* A block without grades, or a case, shows by itself what is missing. Nothing tells what other rows held. */
	if (lost & ~(TABLE_GRADES | TABLE_CASES)) {
		database_add_gap(db, GAP_DAMAGE, 0, latest - 1);
	}
}

static void restore_blocks(database *db)
{
	block_list empty = {0};
	blocks_list(db,
		DATABASE_SELECT(
			db, "SELECT " BLOCK_COLUMNS " FROM blocks WHERE id NOT IN (SELECT block FROM grades) ORDER BY level"),
		&empty);
	ARRAY_EACH (each, empty) {
		rollup_restore(db, each);
	}
	blocks_free(&empty);
}

static void fill(database *to, const char *fresh, const char *path, const catalog *spool)
{
	database from, doubtful;
	database_open_damaged(&from, path);
	/* The log is about to be replaced. */
	database_flush(&from);
	database_close(&from);
	database_open_damaged(&from, path);
	int64_t count = DATABASE_RUN(&from, "SELECT count(*) FROM sqlite_master WHERE type = 'table'");
	if ((has_failed(&from, to) || count != COUNT_OF(tables)) && !to->error) {
		database_close(&from);
		database_close(to); /* whose locks would go with any other descriptor of its file */
		graft_first_page(path, fresh);
		database_open(to, fresh, SQLITE_OPEN_READWRITE);
		database_open_damaged(&from, path);
		database_flush(&from);
		has_failed(&from, to);
	}
	database_open_damaged(&doubtful, path);
	pages_verify(doubtful.handle, false);
	database_begin(to);
	make_consistent(to, copy_tables(to, &from, &doubtful), spool);
	database_commit(to);
	database_close(&from);
	database_close(&doubtful);
	restore_blocks(to);
}

char *salvage_run(const char *path, const catalog *spool)
{
	replacement fresh;
	if (replacement_begin(&fresh, path)) {
		fill(&fresh.db, fresh.draft, path, spool);
	}
	return replacement_finish(&fresh, SALVAGE_SUFFIX);
}
