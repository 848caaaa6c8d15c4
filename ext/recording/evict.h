/* Decides what gives way in a user's directory, and in which order. Writer thread only. */
#ifndef SONDE_EVICT_H
#define SONDE_EVICT_H

#include "inventory.h"

/* The number of files that keeps a sweep short enough for a process's exit. */
#define SONDE_FILES_MAX 4096

/* Brings the directory within its limits, by packing if `may_pack`, and else by deleting. Returns false if the
 * monotonic `deadline`, or a change of user, left work for the next sweep. */
bool sonde_evict(const sonde_spool *spool, sonde_inventory *inventory, bool may_pack, int64_t deadline);

#endif
