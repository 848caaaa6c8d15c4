/* Keeps a user's directory within max_size and max_age, with no process in charge. Writer thread only. */
#ifndef SONDE_SWEEP_H
#define SONDE_SWEEP_H

#include "spool.h"

/* Call before the current file grows by `length` bytes. It packs or deletes other files if need be. */
void sonde_sweep_make_room(const sonde_spool *spool, size_t length);

#endif
