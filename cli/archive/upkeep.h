/* Keeps history within its age and its size. It coarsens before it forgets. */
#ifndef SONDE_ARCHIVE_UPKEEP_H
#define SONDE_ARCHIVE_UPKEEP_H

#include "history/database.h"

#define UPKEEP_AGE_DEFAULT (30 * HISTORY_DAY)
#define UPKEEP_SIZE_DEFAULT (INT64_C(2) << 30)

/* Once in a pass, before HISTORY_SCANNED is set anew: notices a clock that has jumped. */
void upkeep_watch_clock(database *db, int64_t now);
bool upkeep_is_crowded(database *db);
/* Rolls blocks up, drops what has aged, and makes room. */
void upkeep_run(database *db, int64_t now);

#endif
