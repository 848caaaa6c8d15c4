#include "history/database.h"

#include <inttypes.h>
#include <string.h>

#include "history/pages.h"

#define BUSY_WAIT_MS 10000

/* Every table has row ids, by which a damaged one can be read around its holes. */
static const char schema[] =
	"PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;"
	"CREATE TABLE settings (name INTEGER PRIMARY KEY, value INTEGER NOT NULL);"
	"CREATE TABLE segments (id BLOB NOT NULL UNIQUE, taken INTEGER, first INTEGER, last INTEGER, seal INTEGER);"
	"CREATE INDEX segments_by_last ON segments (last);"
	"CREATE TABLE blocks (id INTEGER PRIMARY KEY, level INTEGER, start INTEGER, first INTEGER, last INTEGER,"
	" parent INTEGER NOT NULL);"
	"CREATE INDEX blocks_by_start ON blocks (level, start);"
	"CREATE INDEX blocks_by_parent ON blocks (parent);"
	"CREATE TABLE grades (block INTEGER, grade INTEGER, cells INTEGER, data BLOB);"
	"CREATE INDEX grades_by_block ON grades (block, grade, cells);"
	"CREATE TABLE cases (id INTEGER PRIMARY KEY, role INTEGER, start INTEGER, rank INTEGER, reasons INTEGER,"
	" size INTEGER, segment BLOB, origin INTEGER, process BLOB, pid INTEGER, thread INTEGER, number INTEGER,"
	" kind INTEGER, amount INTEGER, flags INTEGER, status INTEGER, trace BLOB, labels BLOB);"
	"CREATE INDEX cases_by_start ON cases (role, start, rank, reasons);"
	"CREATE TABLE contents (id INTEGER PRIMARY KEY, data BLOB);"
	"CREATE TABLE presences (hour INTEGER, service TEXT, env TEXT, version TEXT, host TEXT, first INTEGER,"
	" last INTEGER, UNIQUE (hour, service, env, version, host));"
	"CREATE TABLE gaps (cause INTEGER, first INTEGER, last INTEGER, UNIQUE (cause, first, last));"
	"CREATE TRIGGER block_gone AFTER DELETE ON blocks BEGIN DELETE FROM grades WHERE block = old.id; END;"
	"CREATE TRIGGER case_gone AFTER DELETE ON cases BEGIN DELETE FROM contents WHERE id = old.id; END;"
	"PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT;";

void database_fail(database *db, int error, const char *problem)
{
	if (!db->error) {
		db->error = error;
		db->problem = memory_strdup(problem);
	}
}

static bool check(database *db, int result)
{
	if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE) {
		int cause = sqlite3_system_errno(db->handle);
		bool by_system = cause && (result == SQLITE_IOERR || result == SQLITE_CANTOPEN);
		database_fail(db, result, by_system ? strerror(cause) : sqlite3_errmsg(db->handle));
	}
	return !db->error;
}

bool database_forgive(database *db)
{
	bool failed = db->error;
	free(db->problem);
	db->problem = NULL;
	db->error = 0;
	return failed;
}

/* The statements are fixed, so one that is wrong or breaks a constraint has met a damaged schema or index. */
bool database_is_damaged(const database *db)
{
	return db->error == SQLITE_CORRUPT || db->error == SQLITE_NOTADB || db->error == SQLITE_ERROR ||
		db->error == SQLITE_CONSTRAINT;
}

static void execute(database *db, const char *sql)
{
	if (!db->error) {
		check(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
	}
}

static void connect(database *db, const char *path, int flags)
{
	*db = (database){0};
	if (check(
			db, sqlite3_open_v2(path, &db->handle, flags | SQLITE_OPEN_NOFOLLOW | SQLITE_OPEN_NOMUTEX, pages_vfs()))) {
		sqlite3_busy_timeout(db->handle, BUSY_WAIT_MS);
		/* A user who may only read cannot make the log's files, so they stay. */
		sqlite3_file_control(db->handle, NULL, SQLITE_FCNTL_PERSIST_WAL, &(int){1});
		execute(db, "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON");
	}
}

static void create(database *db)
{
	sqlite3_file_control(db->handle, NULL, SQLITE_FCNTL_RESERVE_BYTES, &(int){PAGES_CHECKSUM_SIZE});
	char *sql = memory_printf(schema, PAGES_SIZE, HISTORY_APPLICATION_ID, HISTORY_VERSION);
	execute(db, sql);
	free(sql);
}

bool database_open(database *db, const char *path, int flags)
{
	connect(db, path, flags);
	if (!db->error && (flags & SQLITE_OPEN_CREATE)) {
		create(db);
	}
	int64_t application = DATABASE_RUN(db, "PRAGMA application_id"), version = DATABASE_RUN(db, "PRAGMA user_version");
	if (application == HISTORY_APPLICATION_ID && version > HISTORY_VERSION && version <= UINT8_MAX) {
		char *problem = memory_printf("it has a newer format (version %" PRId64
									  ") than this sonde reads (version %d); upgrade sonde",
			version, HISTORY_VERSION);
		database_fail(db, SQLITE_FORMAT, problem);
		free(problem);
	} else if (application != HISTORY_APPLICATION_ID || version != HISTORY_VERSION) {
		database_fail(db, SQLITE_NOTADB, "its header is not that of a history");
	}
	execute(db, "PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 0");
	return !db->error;
}

void database_open_damaged(database *db, const char *path)
{
	connect(db, path, SQLITE_OPEN_READWRITE);
	execute(db, "PRAGMA writable_schema = ON"); /* which also accepts a file that was cut short */
}

void database_flush(database *db)
{
	execute(db, "PRAGMA wal_checkpoint(TRUNCATE)");
}

void database_close(database *db)
{
	ARRAY_EACH (statement, db->statements) {
		sqlite3_finalize(*statement);
	}
	sqlite3_close(db->handle);
	ARRAY_FREE(db->statements);
	intern_free(&db->texts);
	free(db->problem);
	*db = (database){0};
}

sqlite3_stmt *database_start(database *db, const char *sql, const database_value *values)
{
	uint32_t id = intern_add(&db->texts, sql, strlen(sql));
	sqlite3_stmt **statement = ARRAY_AT(db->statements, id);
	if (db->error || (!*statement && !check(db, sqlite3_prepare_v2(db->handle, sql, -1, statement, NULL)))) {
		return NULL;
	}
	sqlite3_reset(*statement);
	for (int place = 1; values->type; place++, values++) {
		check(db,
			values->type == SQLITE_INTEGER ? sqlite3_bind_int64(*statement, place, values->number)
				: values->type == SQLITE_TEXT
				? sqlite3_bind_text(*statement, place, values->bytes, -1, SQLITE_STATIC)
				: sqlite3_bind_blob64(*statement, place, values->bytes, (uint64_t) values->number, SQLITE_STATIC));
	}
	return *statement;
}

bool database_next(database *db, sqlite3_stmt *statement)
{
	if (db->error) {
		return false;
	}
	int result = sqlite3_step(statement);
	return check(db, result) && result == SQLITE_ROW;
}

time_span database_span(database *db, sqlite3_stmt *statement)
{
	if (!database_next(db, statement)) {
		return (time_span){0};
	}
	time_span found = {sqlite3_column_int64(statement, 0), 0};
	found.last = sqlite3_column_count(statement) > 1 ? sqlite3_column_int64(statement, 1) : 0;
	while (database_next(db, statement)) {
	}
	return found;
}

int64_t database_finish(database *db, sqlite3_stmt *statement)
{
	return database_span(db, statement).first;
}

void database_begin(database *db)
{
	execute(db, db->error || sqlite3_db_readonly(db->handle, "main") ? "BEGIN" : "BEGIN IMMEDIATE");
}

bool database_commit(database *db)
{
	ARRAY_EACH (statement, db->statements) {
		sqlite3_reset(*statement);
	}
	execute(db, "COMMIT");
	if (db->error) {
		sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
	}
	return !db->error;
}

void database_copy(sqlite3_stmt *row, int column, void *to, size_t size)
{
	const void *bytes = sqlite3_column_blob(row, column);
	memset(to, 0, size);
	memory_move(to, 0, bytes, MIN(size, (size_t) sqlite3_column_bytes(row, column)), 1);
}

const char *database_text(sqlite3_stmt *row, int column)
{
	const char *text = (const char *) sqlite3_column_text(row, column);
	return text ? text : "";
}

int64_t database_setting(database *db, history_setting name)
{
	int64_t value = DATABASE_RUN(db, "SELECT value FROM settings WHERE name = ?", NUMBER(name));
	return MAX(value, 0);
}

void database_set(database *db, history_setting name, int64_t value)
{
	DATABASE_RUN(db, "REPLACE INTO settings VALUES (?, ?)", NUMBER(name), NUMBER(value));
}

void database_add_gap(database *db, int cause, int64_t first, int64_t last)
{
	DATABASE_RUN(db, "INSERT OR IGNORE INTO gaps VALUES (?, ?, ?)", NUMBER(cause), NUMBER(first), NUMBER(last));
}

int64_t database_size(database *db)
{
	return (DATABASE_RUN(db, "PRAGMA page_count") - DATABASE_RUN(db, "PRAGMA freelist_count")) *
		DATABASE_RUN(db, "PRAGMA page_size");
}
