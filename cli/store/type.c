#include "store/type.h"

#include <strings.h>

static const struct {
	const char *name;
	profile_unit unit;
} types[TYPE_COUNT] = {
	[TYPE_WALL] = {"wall", UNIT_NANOSECONDS},
	[TYPE_CPU] = {"cpu", UNIT_NANOSECONDS},
	[TYPE_WAIT] = {"wait", UNIT_NANOSECONDS},
	[TYPE_ALLOC] = {"alloc", UNIT_BYTES},
	[TYPE_ALLOC_COUNT] = {"alloc-count", UNIT_COUNT},
	[TYPE_HEAP] = {"heap", UNIT_BYTES},
	[TYPE_HEAP_PEAK] = {"heap-peak", UNIT_BYTES},
	[TYPE_EXCEPTIONS] = {"exceptions", UNIT_COUNT},
};

const char *type_name(profile_type type)
{
	return types[type].name;
}

profile_unit type_unit(profile_type type)
{
	return types[type].unit;
}

const char *type_unit_name(profile_type type)
{
	static const char *const names[] = {"nanoseconds", "bytes", "count"};
	return names[type_unit(type)];
}

units_text type_format(profile_type type, int64_t value)
{
	static units_text (*const formats[])(int64_t) = {units_duration, units_bytes, units_count};
	return formats[type_unit(type)](value);
}

bool type_parse(const char *text, profile_type *type)
{
	for (profile_type candidate = 0; candidate < TYPE_COUNT; candidate++) {
		if (strcasecmp(text, types[candidate].name) == 0) {
			*type = candidate;
			return true;
		}
	}
	return false;
}
