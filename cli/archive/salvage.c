#include "archive/salvage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "archive/rollup.h"
#include "history/cases.h"
#include "history/ledger.h"
#include "history/parcel.h"
#include "history/place.h"
#include "util/files.h"

#define FIRST_PAGE_SIZE 4096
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
	TABLE_SEGMENTS = 1,
	TABLE_BLOCKS = 2,
	TABLE_GRADES = 4,
	TABLE_CASES = 8,
	TABLE_OTHERS = 16,
};

static const struct {
	const char *name;
	unsigned bit;
	void (*find_bad)(database *db, id_list *bad);
} tables[] = {
	{"settings", TABLE_OTHERS, NULL},
	{"segments", TABLE_SEGMENTS, find_bad_segments},
	{"blocks", TABLE_BLOCKS, find_bad_blocks},
	{"grades", TABLE_GRADES, find_bad_grades},
	{"contents", TABLE_CASES, NULL},
	{"cases", TABLE_CASES, find_bad_cases},
	{"presences", TABLE_OTHERS, NULL},
	{"gaps", TABLE_OTHERS, NULL},
};

void salvage_check(database *db)
{
	if (DATABASE_RUN(db, "SELECT count(*) FROM pragma_integrity_check(1) WHERE integrity_check != 'ok'")) {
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

static void insert_row(database *to, const char *table, sqlite3_stmt *row)
{
	buffer sql = {0};
	buffer_printf(&sql, "INSERT OR IGNORE INTO %s VALUES (?", table);
	for (int column = 2; column < sqlite3_column_count(row); column++) {
		buffer_add_text(&sql, ", ?");
	}
	buffer_add_byte(&sql, ')');
	sqlite3_stmt *insertion = DATABASE_SELECT(to, sql.data);
	for (int column = 1; insertion && column < sqlite3_column_count(row); column++) {
		sqlite3_bind_value(insertion, column, sqlite3_column_value(row, column));
	}
	database_finish(to, insertion);
	buffer_free(&sql);
}

/* Goes round the rows that cannot be read. Returns whether there were none. */
static bool copy_table(database *to, database *from, const char *table)
{
	char *sql = memory_printf("SELECT rowid, * FROM %s WHERE rowid >= ? ORDER BY rowid", table);
	bool whole = true;
	for (int64_t next = 0, failures = 0; next < INT64_MAX && !to->error; failures++) {
		sqlite3_stmt *row = DATABASE_SELECT(from, sql, NUMBER(next));
		while (database_next(from, row) && !to->error) {
			insert_row(to, table, row);
			next = MAX(next, sqlite3_column_int64(row, 0));
			sum_add(&next, 1);
			failures = 0;
		}
		if (!database_forgive(from)) {
			break;
		}
		whole = false;
		sum_add(&next, INT64_C(1) << MIN(MAX(failures - SMALL_STEPS, 0), 62));
	}
	free(sql);
	return whole;
}

/* Gives the tables that have lost rows. */
static unsigned copy_tables(database *to, database *from)
{
	unsigned lost = 0;
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		id_list bad = {0};
		bool whole = copy_table(to, from, tables[i].name);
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
	if (files_read(open(healthy, O_RDONLY | O_CLOEXEC), SIZE_MAX, &pages) && pages.length >= FIRST_PAGE_SIZE) {
		memset(pages.data + SIZE_AND_FREE_PAGES, 0, THEIR_LENGTH);
		(void) !pwrite(file, pages.data, FIRST_PAGE_SIZE, 0);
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

static void make_consistent(database *db, unsigned lost, const catalog *spool)
{
	int64_t earliest = units_now();
	ARRAY_EACH (each, spool->segments) {
		earliest = MIN(earliest, scan_times(each).first);
	}
	int64_t latest = DATABASE_RUN(db, "SELECT max(last) FROM blocks");
	bool again = !(lost & (TABLE_SEGMENTS | TABLE_OTHERS)) && spool_has_all(db, spool);
	if (again || !latest || !DATABASE_RUN(db, "SELECT 1 FROM grades LIMIT 1")) {
		DATABASE_RUN(db, "DELETE FROM blocks");
		DATABASE_RUN(db, "DELETE FROM cases");
		DATABASE_RUN(db, "DELETE FROM segments");
		DATABASE_RUN(db, "DELETE FROM settings WHERE name >= ?", NUMBER(HISTORY_BLIND));
		latest = earliest;
		lost = again ? 0 : TABLE_BLOCKS;
	} else if (lost & TABLE_SEGMENTS) {
		database_set(db, HISTORY_BLIND, latest);
	}
	adopt_orphans(db);
	/* A block without grades, or a case, shows by itself what is missing. Nothing tells what other rows held. */
	if (lost & (TABLE_BLOCKS | TABLE_SEGMENTS | TABLE_OTHERS)) {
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

static void remove_logs(const char *path)
{
	static const char *const suffixes[] = {"-wal", "-shm"};
	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		char *name = memory_printf("%s%s", path, suffixes[i]);
		unlink(name);
		free(name);
	}
}

static char *fill(const char *fresh, const char *path, const catalog *spool)
{
	database to, from;
	database_open(&to, fresh, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
	DATABASE_RUN(&to, "PRAGMA wal_checkpoint(TRUNCATE)");
	database_open_damaged(&from, path);
	if (DATABASE_RUN(&from, "SELECT count(*) FROM sqlite_master WHERE type = 'table'") != COUNT_OF(tables)) {
		database_close(&from);
		database_close(&to); /* whose locks would go with any other descriptor of its file */
		graft_first_page(path, fresh);
		database_open(&to, fresh, SQLITE_OPEN_READWRITE);
		database_open_damaged(&from, path);
	}
	database_forgive(&from);
	database_begin(&to);
	make_consistent(&to, copy_tables(&to, &from), spool);
	database_commit(&to);
	database_close(&from);
	restore_blocks(&to);
	database_set(&to, HISTORY_CHECKED, units_now());
	DATABASE_RUN(&to, "PRAGMA wal_checkpoint(TRUNCATE)");
	char *problem = to.error ? memory_strdup(to.problem) : NULL;
	database_close(&to);
	return problem;
}

char *salvage_run(const char *path, const catalog *spool)
{
	char *fresh = memory_printf("%s.new", path), *aside = memory_printf("%s" SALVAGE_SUFFIX, path);
	unlink(fresh);
	remove_logs(fresh);
	char *problem = place_make_file(fresh) ? fill(fresh, path, spool) : memory_strdup(strerror(errno));
	remove_logs(fresh);
	if (!problem) {
		unlink(aside);
		remove_logs(path);
		problem = link(path, aside) == 0 && rename(fresh, path) == 0 ? NULL : memory_strdup(strerror(errno));
	}
	unlink(fresh);
	free(fresh);
	free(aside);
	return problem;
}
