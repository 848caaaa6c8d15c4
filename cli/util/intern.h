/* Gives each distinct run of bytes (a text, or a struct without padding) a dense id, from 0. A zeroed table is empty.
 */
#ifndef SONDE_UTIL_INTERN_H
#define SONDE_UTIL_INTERN_H

#include <stdbool.h>
#include <stdint.h>

#include "util/memory.h"

typedef struct {
	const void *bytes; /* never moves, is aligned to 8, and has a NUL after it */
	uint32_t length, hash;
} intern_entry;

typedef struct {
	ARRAY(intern_entry) entries; /* by id */
	uint32_t *slots; /* id + 1 in the low bits, and the rest of the hash above them */
	size_t capacity;
	ARRAY(char *) blocks;
	char *room;
	size_t room_size;
	size_t size; /* of all blocks */
} intern_table;

/* A new key gets the id that entries.count had before the call. */
uint32_t intern_add(intern_table *table, const void *bytes, size_t length);
bool intern_has(const intern_table *table, const void *bytes, size_t length);
void intern_free(intern_table *table);

#endif
