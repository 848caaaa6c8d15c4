/* Keeps a user's directory within max_size and max_age, with no process in charge. Writer thread only. */
#ifndef SONDE_SWEEP_H
#define SONDE_SWEEP_H

#include "spool.h"

/* Call before sonde_spool_append(). It packs or deletes other files if need be. */
void sonde_sweep_make_room(sonde_spool *spool, const sonde_buffer *chunk);
/* Whether the file should end, so that those that still grow leave most of max_size to the ended ones. Otherwise many
 * busy writers would have each file evicted as soon as it ends, or before, and nobody could read its end in time. */
bool sonde_sweep_is_crowded(const sonde_spool *spool);

#endif
