/* A hash map from any 64-bit key to a 64-bit value. A zeroed map is empty. */
#ifndef SONDE_UTIL_MAP_H
#define SONDE_UTIL_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAP_KEY(high, low) ((uint64_t) (high) << 32 | (uint32_t) (low))
#define KEY_HIGH(key) ((uint32_t) ((key) >> 32))
#define KEY_LOW(key) ((uint32_t) (key))

typedef struct {
	uint64_t key, value;
} map_entry;

typedef struct {
	map_entry *slots; /* key 0 marks a free slot, so that key's entry is kept apart */
	size_t count, capacity;
	map_entry zero;
	bool has_zero;
} map;

/* Spreads every bit of a number over all bits of the result. */
static inline uint64_t map_mix(uint64_t number)
{
	unsigned __int128 product =
		(unsigned __int128) (number ^ UINT64_C(0x2D358DCCAA6C78A5)) * UINT64_C(0x9E3779B97F4A7C15);
	return (uint64_t) product ^ (uint64_t) (product >> 64);
}

/* The key's value, which is 0 if the key is new. The pointer holds until the next map_at. */
uint64_t *map_at(map *in, uint64_t key);
/* 0 if the key is absent. */
uint64_t map_get(const map *in, uint64_t key);
/* Starts to load the key's place into the cache, for a look-up soon. */
void map_prefetch(const map *in, uint64_t key);
/* In no order: for (size_t at = 0; (entry = map_next(&m, &at));) */
map_entry *map_next(map *in, size_t *position);
/* Leaves an empty map. */
void map_free(map *of);

#endif
