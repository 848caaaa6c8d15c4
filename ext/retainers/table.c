#include "table.h"
#include "recording/confinement.h"

#include <sys/mman.h>

static void grow(sonde_table *table)
{
	sonde_table old = *table;

	table->capacity = SONDE_MAX(2 * old.capacity, 1024);
	table->entries = sonde_confined_memory(table->capacity * sizeof(*table->entries));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.entries[i].key) {
			*sonde_table_place(table, old.entries[i].key) = old.entries[i];
		}
	}
	if (old.entries) {
		munmap(old.entries, old.capacity * sizeof(*old.entries));
	}
}

void sonde_table_set(sonde_table *table, uint64_t key, uint32_t value)
{
	if (table->count >= table->capacity / 2) {
		grow(table);
	}
	struct sonde_table_entry *entry = sonde_table_place(table, key);
	table->count += !entry->key;
	*entry = (struct sonde_table_entry){key, value};
}
