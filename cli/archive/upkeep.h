/* Keeps history within its age and its size. It coarsens before it forgets. */
#ifndef SONDE_ARCHIVE_UPKEEP_H
#define SONDE_ARCHIVE_UPKEEP_H

#include "history/database.h"

typedef struct {
	int64_t age, size;
} history_limits;

history_limits upkeep_limits(database *db);
/* Notices a clock that has jumped. */
void upkeep_watch_clock(database *db, int64_t now);
bool upkeep_is_crowded(database *db);
/* Rolls blocks up, drops what has aged, and makes room. */
void upkeep_run(database *db, int64_t now);

#endif
