/* Finds a segment whose file has been packed with others since the scan. Private to the reader. */
#ifndef SONDE_READ_MOVED_H
#define SONDE_READ_MOVED_H

#include "read/scan.h"
#include "util/intern.h"

/* Zero it. */
typedef struct {
	intern_table paths; /* of the packs that have been scanned */
	intern_table ids;
	ARRAY(catalog_segment) segments; /* by interned id */
} moved_segments;

/* Changes the entry's path and offset to those of a copy that is as long. False if there is none. */
bool moved_find(moved_segments *known, catalog_segment *entry);
void moved_free(moved_segments *known);

#endif
