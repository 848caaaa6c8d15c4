#include "ship/backends/dates.h"

#include <xxhash.h>

#include "util/units.h"

void dates_note(dates *in, int64_t millisecond)
{
	ARRAY_PUSH(in->given, millisecond);
	*map_at(&in->is_given, (uint64_t) millisecond) = true;
}

/* Agents with different states cannot see each other's dates, and often start together. A random phase keeps them
 * apart. It lasts, because profiles at uneven distances would make a steady load look jagged. */
int64_t dates_take(dates *from, int64_t first, int64_t last)
{
	if (!from->phase) {
		int64_t clocks[] = {units_now(), units_monotonic()};
		from->phase = (int64_t) (XXH3_64bits(clocks, sizeof(clocks)) % DATES_PHASES) + 1;
	}
	int64_t time = first + (last > first ? (last - first) / DATES_PHASES * from->phase : 0);
	while (map_get(&from->is_given, (uint64_t) (time / NS_PER_MS)) && time < INT64_MAX - NS_PER_MS) {
		time += NS_PER_MS;
	}
	dates_note(from, time / NS_PER_MS);
	return time;
}

void dates_free(dates *of)
{
	ARRAY_FREE(of->given);
	map_free(&of->is_given);
}
