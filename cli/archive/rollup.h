/* Adds blocks up into fewer. Each step is a transaction of its own. */
#ifndef SONDE_ARCHIVE_ROLLUP_H
#define SONDE_ARCHIVE_ROLLUP_H

#include "history/blocks.h"

/* Gives a parent to each block whose parent's step has ended by then, and joins those of one step that are many. */
void rollup_run(database *db, int64_t time);
/* Makes the grades of a block that has none from its children, if they are whole. */
void rollup_restore(database *db, const block *of);

#endif
