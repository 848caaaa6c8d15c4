/* Adds ranges of the spool to history, as blocks of a minute and as cases. */
#ifndef SONDE_ARCHIVE_INTAKE_H
#define SONDE_ARCHIVE_INTAKE_H

#include "history/database.h"
#include "read/catalog.h"

/* Within a transaction. `ranges` are of the dated catalog `spool`, and `stopped` has the keys of the processes that no
 * longer write. Returns false if a file went during the read: a part of it may have been added, so the transaction must
 * not be committed. */
bool intake_add(database *db, const catalog *ranges, const catalog *spool, const map *stopped);

#endif
