/* Finds damage in a history, and moves what is whole into a new one. */
#ifndef SONDE_ARCHIVE_SALVAGE_H
#define SONDE_ARCHIVE_SALVAGE_H

#include "history/database.h"
#include "read/catalog.h"

#define SALVAGE_SUFFIX ".damaged"

/* Reads all of it. If anything is wrong, the database fails as damaged. */
void salvage_check(database *db);
/* Replaces the closed database at that path, which stays beside it with SALVAGE_SUFFIX. `spool` is dated. Returns NULL,
 * or why it could not; the caller frees that. */
char *salvage_run(const char *path, const catalog *spool);

#endif
