#include "history/ledger.h"

#include <string.h>
#include <xxhash.h>

/* SQLite notices no change within a row. */
static uint64_t seal_of(const ledger_entry *entry)
{
	uint64_t seed = map_mix(map_mix(entry->taken) + (uint64_t) entry->times.first) + (uint64_t) entry->times.last;
	return XXH3_64bits_withSeed(entry->id, SONDE_ID_SIZE, seed);
}

bool ledger_parse(database *db, sqlite3_stmt *row, ledger_entry *entry)
{
	database_copy(row, 0, entry->id, SONDE_ID_SIZE);
	entry->taken = (uint64_t) sqlite3_column_int64(row, 1);
	entry->times = (time_span){sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3)};
	if ((uint64_t) sqlite3_column_int64(row, 4) != seal_of(entry)) {
		database_fail(db, SQLITE_CORRUPT, "its list of recordings is damaged");
	}
	return !db->error;
}

ledger_entry ledger_find(database *db, const uint8_t id[SONDE_ID_SIZE])
{
	ledger_entry entry = {0};
	memcpy(entry.id, id, SONDE_ID_SIZE);
	sqlite3_stmt *row =
		DATABASE_SELECT(db, "SELECT " LEDGER_COLUMNS " FROM segments WHERE id = ?", BYTES(id, SONDE_ID_SIZE));
	if (database_next(db, row)) {
		ledger_parse(db, row, &entry);
	}
	return entry;
}

bool ledger_presume(ledger_entry *entry, int64_t blind, int64_t start, uint64_t length)
{
	bool presumed = !entry->taken && blind && start <= blind;
	if (presumed) {
		entry->taken = length;
		entry->times = (time_span){0, blind};
	}
	return presumed;
}

void ledger_put(database *db, const ledger_entry *entry)
{
	DATABASE_RUN(db, "REPLACE INTO segments VALUES (?, ?, ?, ?, ?)", BYTES(entry->id, SONDE_ID_SIZE),
		NUMBER(entry->taken), NUMBER(entry->times.first), NUMBER(entry->times.last), NUMBER(seal_of(entry)));
}
