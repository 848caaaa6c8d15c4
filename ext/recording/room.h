/* How much memory the process has, and whether it can have more. Any thread; nothing allocates. */
#ifndef SONDE_ROOM_H
#define SONDE_ROOM_H

#include "base.h"

/* The caller's, since it may be on a fiber's small stack. */
typedef struct {
	char group[1024], path[1024 + 32], text[4096];
} sonde_room_buffers;

/* False if the host or any cgroup above the process is known not to have this much to spare. `root` is "", or a
 * directory that stands for the root of the file system. */
bool sonde_room_for(const char *root, uint64_t bytes, sonde_room_buffers *buffers);

/* The process's resident memory that no file backs, or -1. */
int64_t sonde_anonymous_memory(void);
/* In a copy. How much of a mapping is resident; all of it, where the kernel cannot be asked. */
size_t sonde_resident_memory(const void *start, size_t size);

#endif
