/* Where the blocks of PHP's heap begin and end, and which of them a walk has taken. */
#ifndef SONDE_HEAP_MAP_H
#define SONDE_HEAP_MAP_H

#include "engine/compat.h"
#include "table.h"

typedef struct {
	char *start;
	size_t size; /* as memory_get_usage() counts it */
	uint32_t *note; /* the walk's own, and 0 at first; blocks of under 32 bytes share theirs */
	size_t mark;
} sonde_block;

typedef struct {
	sonde_table places; /* by an address in units of a chunk: the region's index + 1 */
	struct sonde_region *regions;
	uint32_t region_count;
	uint64_t *marks; /* a free block is taken from the start, and so is whatever the copy allocates there */
	size_t marks_size;
	size_t resident; /* of the heap's mappings */
} sonde_heap_map;

/* Any context. Whether the heap may be one that can be mapped. */
bool sonde_heap_is_mappable(void);
/* Unhooks the heap and lifts its limit first. False if the allocator is not as expected. */
bool sonde_heap_map_make(sonde_heap_map *map);
/* The block that holds this address, if there is one. */
bool sonde_heap_map_find(const sonde_heap_map *map, const void *address, sonde_block *found);

static inline bool sonde_block_is_taken(const sonde_heap_map *map, const sonde_block *block)
{
	return map->marks[block->mark / 64] >> block->mark % 64 & 1;
}

static inline void sonde_block_take(sonde_heap_map *map, const sonde_block *block)
{
	map->marks[block->mark / 64] |= (uint64_t) 1 << block->mark % 64;
}

#endif
