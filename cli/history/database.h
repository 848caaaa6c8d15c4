/* History's SQLite file. The first failure sticks, and all later statements do nothing, so that callers check once. */
#ifndef SONDE_HISTORY_DATABASE_H
#define SONDE_HISTORY_DATABASE_H

#include <sqlite3.h>

#include "history/schema.h"
#include "store/profile.h"
#include "util/buffer.h"
#include "util/intern.h"

typedef struct {
	sqlite3 *handle;
	int error; /* SQLite's code, or 0 */
	char *problem; /* its words */

	/* Private: each statement is prepared once. */
	intern_table texts;
	ARRAY(sqlite3_stmt *) statements;
} database;

typedef struct {
	int type;
	int64_t number; /* or the length */
	const void *bytes;
} database_value;

/* clang-format off */
#define NUMBER(value) {SQLITE_INTEGER, (int64_t) (value), NULL}
#define TEXT(text) {SQLITE_TEXT, -1, (text)}
#define BYTES(bytes, length) {SQLITE_BLOB, (int64_t) (length), (bytes)}
/* clang-format on */
#define DATABASE_VALUES(...) ((const database_value[]){__VA_ARGS__ __VA_OPT__(, ){0}})

/* for (sqlite3_stmt *row = DATABASE_SELECT(db, "… ?", NUMBER(id)); database_next(db, row);)
 * Bound bytes must last that long. A statement may be left early, but not used within its own loop. */
#define DATABASE_SELECT(db, sql, ...) database_start(db, sql, DATABASE_VALUES(__VA_ARGS__))
#define DATABASE_RUN(db, sql, ...) database_finish(db, DATABASE_SELECT(db, sql, __VA_ARGS__))

/* `path` has no link in it. With SQLITE_OPEN_CREATE, the file must be empty. Close it either way. */
bool database_open(database *db, const char *path, int flags);
/* Takes the file as it is, to save what can be read of it. */
void database_open_damaged(database *db, const char *path);
/* Moves all from the log into the file, unless a reader holds on to an earlier state for long. */
void database_flush(database *db);
void database_close(database *db);
void database_fail(database *db, int error, const char *problem);
/* Lets statements run again, and returns whether there was a failure. */
bool database_forgive(database *db);
bool database_is_damaged(const database *db);

sqlite3_stmt *database_start(database *db, const char *sql, const database_value *values);
bool database_next(database *db, sqlite3_stmt *statement);
/* Runs it to its end, and gives the first value of its first row, or 0. */
int64_t database_finish(database *db, sqlite3_stmt *statement);
/* The same for its first two values. */
time_span database_span(database *db, sqlite3_stmt *statement);
void database_begin(database *db);
/* Rolls back after a failure. */
bool database_commit(database *db);

/* Zeroes what the column lacks. */
void database_copy(sqlite3_stmt *row, int column, void *to, size_t size);
/* Never NULL. */
const char *database_text(sqlite3_stmt *row, int column);
int64_t database_setting(database *db, history_setting name);
void database_set(database *db, history_setting name, int64_t value);
/* `cause` is a sonde_gap_cause, or one of history's own. */
void database_add_gap(database *db, int cause, int64_t first, int64_t last);
/* Without the pages that are free. */
int64_t database_size(database *db);

#endif
