#include "util/map.h"

#include "util/memory.h"

static inline size_t home_of(const map *in, uint64_t key)
{
	/* Seeded by the size: else copying one map into another, in order, would pile up its keys. */
	return map_mix(map_mix(key) + in->capacity) & (in->capacity - 1);
}

static map_entry *slot_of(const map *in, uint64_t key)
{
	size_t mask = in->capacity - 1, at = home_of(in, key);
	while (in->slots[at].key && in->slots[at].key != key) {
		at = (at + 1) & mask;
	}
	return &in->slots[at];
}

static void grow(map *in)
{
	map old = *in;
	in->capacity = old.capacity ? old.capacity * 2 : 16;
	in->slots = memory_alloc_slots(in->capacity, sizeof(map_entry));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].key) {
			*slot_of(in, old.slots[i].key) = old.slots[i];
		}
	}
	free(old.slots);
}

uint64_t *map_at(map *in, uint64_t key)
{
	if (!key) {
		in->count += !in->has_zero;
		in->has_zero = true;
		return &in->zero.value;
	}
	if (in->count * 4 >= in->capacity * 3) {
		grow(in);
	}
	map_entry *slot = slot_of(in, key);
	if (!slot->key) {
		slot->key = key;
		in->count++;
	}
	return &slot->value;
}

uint64_t map_get(const map *in, uint64_t key)
{
	if (!key) {
		return in->zero.value;
	}
	return in->capacity ? slot_of(in, key)->value : 0;
}

void map_prefetch(const map *in, uint64_t key)
{
	if (in->capacity) {
		__builtin_prefetch(&in->slots[home_of(in, key)]);
	}
}

map_entry *map_next(map *in, size_t *position)
{
	while (*position < in->capacity) {
		map_entry *slot = &in->slots[(*position)++];
		if (slot->key) {
			return slot;
		}
	}
	return (*position)++ == in->capacity && in->has_zero ? &in->zero : NULL;
}

void map_free(map *of)
{
	free(of->slots);
	*of = (map){0};
}
