/* How much of each segment has been archived. It changes in the same transaction as the blocks, so that nothing counts
 * twice, and a row stays until its data is forgotten, so that a recording which comes back is known. */
#ifndef SONDE_HISTORY_LEDGER_H
#define SONDE_HISTORY_LEDGER_H

#include "history/database.h"
#include "store/profile.h"

typedef struct {
	uint8_t id[SONDE_ID_SIZE];
	uint64_t taken; /* the length of the chunks that are archived */
	time_span times; /* none of their data is outside it */
} ledger_entry;

#define LEDGER_COLUMNS "id, taken, first, last, seal"

/* Of a row with those columns. If it is damaged, the database fails. */
bool ledger_parse(database *db, sqlite3_stmt *row, ledger_entry *entry);
/* Nothing is taken of a segment that is unknown. */
ledger_entry ledger_find(database *db, const uint8_t id[SONDE_ID_SIZE]);
/* After damage to the ledger, an unknown segment that began by HISTORY_BLIND counts as archived whole. Returns
 * whether the entry was changed to say so. */
bool ledger_presume(ledger_entry *entry, int64_t blind, int64_t start, uint64_t length);
void ledger_put(database *db, const ledger_entry *entry);

#endif
