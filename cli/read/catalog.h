/* The segments in a set of inputs, each with the length of its whole, checked chunks. */
#ifndef SONDE_READ_CATALOG_H
#define SONDE_READ_CATALOG_H

#include "read/history.h"

/* A process at work writes twice a second. One that has not for this long is idle, stopped or dead. */
#define CATALOG_SILENCE_MAX (3 * NS_PER_SECOND)

/* Raw data beyond this takes longer to decode than a month of history does. */
#define CATALOG_LARGE (16 << 20)

/* Zero it, and set any options. */
typedef struct {
	bool quiet; /* no warnings of damage; else each file is named once in the catalog's life */
	bool progress;
	bool dated;
	bool with_history; /* and then dated, if there is one */
	bool skips_archived; /* leaves out a directory within an input that has a history of its own */
	bool quick; /* somebody waits: history's sums will do, in place of much raw data */
	const filter *glance; /* or NULL. Where a history all but suffices for it, a large spool is not even scanned. */
	int64_t modified_since; /* leaves out files that were last written before then */

	ARRAY(catalog_segment) segments; /* each id once; a process's segments are together and in order */
	size_t damaged; /* files, in the last scan */
	gap_list gaps; /* of the spools among the inputs, but for what their histories have saved */
	history_list histories;
	struct catalog_files *files; /* private */
} catalog;

/* Lists files, and directories recursively. A later scan reads only what was added, and forgets what was deleted.
 * Returns false, having said why, if an input is missing or cannot be opened. An empty directory is no failure. */
bool catalog_scan(catalog *of, char *const *inputs, size_t count);
void catalog_free(catalog *of);
/* The place after the last segment of the process that has the one at `first`. */
size_t catalog_process_end(const catalog *of, size_t first);

#endif
