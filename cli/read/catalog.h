/* The segments in a set of inputs, each with the length of its whole, checked chunks. */
#ifndef SONDE_READ_CATALOG_H
#define SONDE_READ_CATALOG_H

#include <stdbool.h>
#include <stdint.h>

#include "read/gaps.h"
#include "store/profile.h"

typedef struct {
	const char *path; /* valid until the next scan */
	uint64_t file_offset; /* of the segment in its file */
	uint64_t length; /* from the segment's start; a cursor is at most this */
	uint8_t id[SONDE_ID_SIZE], process_id[SONDE_ID_SIZE];
	uint64_t pid, sequence;
	int64_t start, modified; /* nanoseconds since 1970; the latter is the file's */
	time_span times; /* if the catalog is dated: of its start and all its data, counted from that start */
	bool ended; /* it will not grow */
	bool file_damaged; /* its file is among the catalog's `damaged` */

	/* What the reader delivers: the chunks in [from, to). A scan sets them to 0 and `length`; callers may set them to
	 * any length that a scan has given for the segment. */
	uint64_t from, to;
} catalog_segment;

/* Zero it, and set any options. */
typedef struct {
	bool quiet; /* no warnings of damage; else each file is named once in the catalog's life */
	bool progress;
	bool dated;
	int64_t modified_since; /* leaves out files that were last written before then */

	ARRAY(catalog_segment) segments; /* each id once; a process's segments are together and in order */
	size_t damaged; /* files, in the last scan */
	gap_list gaps; /* of the spools among the inputs */
	struct catalog_files *files; /* private */
} catalog;

/* Lists files, and directories recursively. A later scan reads only what was added, and forgets what was deleted.
 * Returns false, having said why, if an input is missing or cannot be opened. An empty directory is no failure. */
bool catalog_scan(catalog *of, char *const *inputs, size_t count);
void catalog_free(catalog *of);

#endif
