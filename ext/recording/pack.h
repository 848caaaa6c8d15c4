/* Joins small recordings into one file, which saves files and blocks and keeps all that they hold. Writer thread only,
 * with the sweep's lock held.
 *
 * A pack appears whole before any of its members goes, and readers take each segment once, so a kill at any point
 * leaves at worst a second copy. A pack is never packed again: a reader that misses a file need look only once more.
 * It is not synced, since a thread that waits for the disk would hold up the process's exit. */
#ifndef SONDE_PACK_H
#define SONDE_PACK_H

#include "inventory.h"

typedef struct {
	bool flood; /* takes the files of floods, or else the others */
	uint64_t below; /* in size */
	int64_t deadline; /* monotonic; past it, the pack is ended early */
	size_t next; /* where in the inventory to go on */
	bool failed; /* a pack could not be written */
} sonde_packing;

/* Makes one pack of the oldest files that suit. Returns false if there are too few, or the pack cannot be written. */
bool sonde_pack(const sonde_spool *spool, sonde_inventory *inventory, sonde_packing *job);

#endif
