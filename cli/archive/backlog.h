/* What is still to be archived of a spool, in batches of a bounded size, the oldest first. */
#ifndef SONDE_ARCHIVE_BACKLOG_H
#define SONDE_ARCHIVE_BACKLOG_H

#include "history/database.h"
#include "read/catalog.h"

typedef struct {
	catalog *spool; /* each segment's range is what is left of it */
	int64_t scanned; /* when that was listed */
	map stopped; /* the keys of processes that no longer write */
	size_t deferred; /* segments that are left for later, since they are dated far ahead */

	/* Private. */
	ARRAY(struct backlog_place) order;
	size_t done;
} backlog;

/* Scans the spool, and again a moment later if a file may still be growing. False, having said why, if it cannot.
 * `pause` is about how long it is until the next pass. */
bool backlog_open(backlog *b, database *db, catalog *spool, char *directory, int64_t pause);
/* The next ranges, with the segments that tell how their requests began and ended. Empty at the end. */
catalog backlog_next(backlog *b);
void backlog_close(backlog *b);

#endif
