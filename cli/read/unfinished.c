#include "read/unfinished.h"

#include "read/skim.h"

/* Nanoseconds; `since` counts from the segment's start. */
typedef struct {
	int64_t since, least;
} sought;

static bool is_long_and_unfinished(cursor request, const void *context)
{
	const sought *of = context;
	for (int before_flags = 3; before_flags; before_flags--) {
		cursor_number(&request);
	}
	if (cursor_number(&request) & SONDE_REQUEST_FINISHED) {
		return false;
	}
	int64_t start = cursor_offset(&request), duration = cursor_duration(&request);
	return duration >= of->least && start + duration >= of->since;
}

void unfinished_narrow(catalog *files, int64_t since, int64_t duration)
{
	for (size_t first = 0, end; first < files->segments.count; first = end) {
		end = catalog_process_end(files, first);
		bool found = false;
		for (size_t i = first; i < end && !found; i++) {
			catalog_segment whole = files->segments.items[i];
			whole.from = 0;
			whole.to = whole.length;
			found = skim_for_record(
				&whole, SONDE_RECORD_REQUEST, is_long_and_unfinished, &(sought){since - whole.start, duration});
		}
		for (size_t i = first; i < end && !found; i++) {
			files->segments.items[i].to = 0;
		}
	}
}
