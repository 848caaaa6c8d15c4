/* A hash table from any key but 0 to a number. Like all of this directory, it is only for a copy of the process. */
#ifndef SONDE_TABLE_H
#define SONDE_TABLE_H

#include "recording/base.h"

/* Zero it. */
typedef struct {
	struct sonde_table_entry {
		uint64_t key;
		uint32_t value;
	} * entries;
	size_t count, capacity;
} sonde_table;

static inline struct sonde_table_entry *sonde_table_place(const sonde_table *table, uint64_t key)
{
	size_t at = sonde_mix(0, key) >> 24;

	for (;; at++) {
		struct sonde_table_entry *entry = &table->entries[at & (table->capacity - 1)];
		if (entry->key == key || !entry->key) {
			return entry;
		}
	}
}

/* 0 if the key is absent. */
static inline uint32_t sonde_table_get(const sonde_table *table, uint64_t key)
{
	return table->count ? sonde_table_place(table, key)->value : 0;
}

void sonde_table_set(sonde_table *table, uint64_t key, uint32_t value);

#endif
