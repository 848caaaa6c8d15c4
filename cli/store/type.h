/* The TYPEs that a profile measures. */
#ifndef SONDE_STORE_TYPE_H
#define SONDE_STORE_TYPE_H

#include "util/units.h"

typedef enum {
	TYPE_WALL,
	TYPE_CPU,
	TYPE_WAIT,
	TYPE_ALLOC,
	TYPE_ALLOC_COUNT,
	TYPE_HEAP,
	TYPE_HEAP_PEAK,
	TYPE_EXCEPTIONS,
	TYPE_COUNT,
} profile_type;

typedef enum {
	UNIT_NANOSECONDS,
	UNIT_BYTES,
	UNIT_COUNT,
} profile_unit;

#define TYPE_NAMES "wall, cpu, wait, alloc, alloc-count, heap, heap-peak or exceptions"

const char *type_name(profile_type type);
profile_unit type_unit(profile_type type);
/* "nanoseconds", "bytes" or "count" */
const char *type_unit_name(profile_type type);
units_text type_format(profile_type type, int64_t value);
bool type_parse(const char *text, profile_type *type);

#endif
