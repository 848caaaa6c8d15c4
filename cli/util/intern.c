#include "util/intern.h"

#include <string.h>
#include <xxhash.h>

#define FIRST_BLOCK_SIZE 1024
#define BLOCK_SIZE 65536

static uint32_t slot_for(const intern_table *table, size_t id)
{
	return (uint32_t) ((table->entries.items[id].hash & ~(table->capacity - 1)) | (id + 1));
}

static uint32_t id_at(const intern_table *table, size_t at)
{
	return (uint32_t) (table->slots[at] & (table->capacity - 1)) - 1;
}

static void grow(intern_table *table)
{
	free(table->slots);
	table->capacity = table->capacity ? table->capacity * 2 : 64;
	table->slots = memory_alloc_slots(table->capacity, sizeof(uint32_t));
	size_t mask = table->capacity - 1;
	for (size_t id = 0; id < table->entries.count; id++) {
		size_t at = table->entries.items[id].hash & mask;
		while (table->slots[at]) {
			at = (at + 1) & mask;
		}
		table->slots[at] = slot_for(table, id);
	}
}

static const void *keep(intern_table *table, const void *bytes, size_t length)
{
	size_t size = (length + 8) & ~(size_t) 7;
	if (size > table->room_size) {
		table->room_size = MAX(size, MIN(MAX(table->size, FIRST_BLOCK_SIZE), BLOCK_SIZE));
		table->room = memory_alloc(table->room_size, 1);
		ARRAY_PUSH(table->blocks, table->room);
		table->size += table->room_size;
	}
	void *copy = memcpy(table->room, bytes, length);
	table->room += size;
	table->room_size -= size;
	return copy;
}

/* The key's slot, or the free one where it belongs. */
static inline size_t find(const intern_table *table, const void *bytes, size_t length, uint32_t hash)
{
	size_t mask = table->capacity - 1, at = hash & mask;
	for (; table->slots[at]; at = (at + 1) & mask) {
		const intern_entry *entry = &table->entries.items[id_at(table, at)];
		if ((table->slots[at] ^ hash) <= mask && entry->length == length && memcmp(entry->bytes, bytes, length) == 0) {
			break;
		}
	}
	return at;
}

bool intern_has(const intern_table *table, const void *bytes, size_t length)
{
	return table->capacity && table->slots[find(table, bytes, length, (uint32_t) XXH3_64bits(bytes, length))];
}

uint32_t intern_add(intern_table *table, const void *bytes, size_t length)
{
	if (!length) {
		bytes = "";
	}
	if (table->entries.count * 2 >= table->capacity) {
		grow(table);
	}
	uint32_t hash = (uint32_t) XXH3_64bits(bytes, length);
	size_t at = find(table, bytes, length, hash);
	if (!table->slots[at]) {
		intern_entry added = {keep(table, bytes, length), (uint32_t) length, hash};
		ARRAY_PUSH(table->entries, added);
		table->slots[at] = slot_for(table, table->entries.count - 1);
	}
	return id_at(table, at);
}

void intern_free(intern_table *table)
{
	for (size_t i = 0; i < table->blocks.count; i++) {
		free(table->blocks.items[i]);
	}
	ARRAY_FREE(table->blocks);
	ARRAY_FREE(table->entries);
	free(table->slots);
	*table = (intern_table){0};
}
