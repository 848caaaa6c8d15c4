/* How much memory the process has, and whether it can have more. Any thread; nothing allocates. */
#ifndef SONDE_ROOM_H
#define SONDE_ROOM_H

#include "base.h"

/* False if the host or any cgroup above the process is known not to have this much to spare. `root` is "", or a
 * directory that stands for the root of the file system. */
bool sonde_room_for(const char *root, uint64_t bytes);

/* The process's resident memory that no file backs, or -1. */
int64_t sonde_anonymous_memory(void);
/* How much of a mapping is resident. */
size_t sonde_resident_memory(const void *start, size_t size);

#endif
