/* Keeps a user's directory within max_size and max_age, with no process in charge. Writer thread only. */
#ifndef SONDE_SWEEP_H
#define SONDE_SWEEP_H

#include "spool.h"

/* Call before sonde_spool_append(). It packs or deletes other files if need be. */
void sonde_sweep_make_room(const sonde_spool *spool, const sonde_buffer *chunk);

#endif
