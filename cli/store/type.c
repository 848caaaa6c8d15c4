#include "store/type.h"

#include <strings.h>

#define TYPE_ROW(id, name, unit, kinds, value, ...) {name, UNIT_##unit, {kinds, value}, __VA_ARGS__},
const type_row types[TYPE_COUNT] = {SONDE_TYPES(TYPE_ROW)};

int64_t measure_sum(measure what, const int64_t values[KINDS][2])
{
	int64_t sum = 0;
	for (unsigned kinds = what.kinds; kinds; kinds &= kinds - 1) {
		sum += values[__builtin_ctz(kinds)][what.value];
	}
	return sum;
}

const char *type_unit_name(profile_type type)
{
	static const char *const names[] = {"nanoseconds", "bytes", "count"};
	return names[types[type].unit];
}

units_text type_format(profile_type type, int64_t value)
{
	static units_text (*const formats[])(int64_t) = {units_duration, units_bytes, units_count};
	return formats[types[type].unit](value);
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
