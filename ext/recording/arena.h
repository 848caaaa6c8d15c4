/* The writer thread's memory. Its first malloc() would make glibc reserve 64 MiB of the program's address space, and a
 * forked child would inherit all that it held. So that thread calls nothing that allocates: no qsort(), no opendir().
 */
#ifndef SONDE_ARENA_H
#define SONDE_ARENA_H

#include "base.h"

/* Waits for an earlier writer that is stuck on the disk. */
void sonde_arena_open(void);
/* After every block has been freed. */
void sonde_arena_close(void);
/* In a forked child, which has none of the memory. */
void sonde_arena_forget(void);

/* Zeroed and aligned for any of our types, or NULL. A large block's pages cost nothing until they are touched. */
void *sonde_arena_allocate(size_t size);
void sonde_arena_free(void *block);

#endif
