/* The recordings in a user's directory, as one sweep found them. Writer thread only. */
#ifndef SONDE_INVENTORY_H
#define SONDE_INVENTORY_H

#include "spool.h"

#define SONDE_BLOCK 4096
/* A file below this size holds little but its metadata. */
#define SONDE_TINY 2048
/* Ends the name of a pack that was made of a flood. */
#define SONDE_FLOOD_SUFFIX "-flood" SONDE_PACK_SUFFIX

typedef struct {
	int64_t start, modified; /* nanoseconds since 1970 */
	uint64_t size;
	bool packed;
	bool flood; /* one of many tiny files that came in quick succession, or a pack of those */
	bool gone;
	char name[SONDE_NAME_SIZE];
} sonde_file_entry;

typedef struct {
	sonde_file_entry *files; /* the oldest first; the writer's own is not among them */
	size_t count;
	/* Of those that are not gone, and the writer's own. Bytes are in whole blocks. */
	uint64_t kept, bytes, flood_bytes;
	sonde_buffer memory;
} sonde_inventory;

/* Returns false if the list may be incomplete. It is to be freed either way. */
bool sonde_inventory_take(sonde_inventory *inventory, const sonde_spool *spool, uint64_t own_size);
void sonde_inventory_free(sonde_inventory *inventory);
/* Deletes the file, unless it has changed since it was found or its writer is at work. A writer that comes later finds
 * it locked or gone, and begins a new segment. Returns whether it is gone. */
bool sonde_file_entry_delete(const sonde_spool *spool, const sonde_file_entry *file);
/* These keep the totals right, and touch no file. `place` is one that is gone. */
void sonde_inventory_remove(sonde_inventory *inventory, sonde_file_entry *file);
void sonde_inventory_put(sonde_inventory *inventory, sonde_file_entry *place, const sonde_file_entry *file);

#endif
