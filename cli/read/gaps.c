#include "read/gaps.h"

#include <fcntl.h>
#include <unistd.h>

#include "util/buffer.h"
#include "util/units.h"

void gaps_read(gap_list *to, const char *path)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (descriptor < 0) {
		return;
	}
	sonde_gap found[SONDE_GAPS_MAX];
	ssize_t length = read(descriptor, found, sizeof(found));
	close(descriptor);
	for (ssize_t i = 0; i < length / (ssize_t) sizeof(*found); i++) {
		if (sonde_gap_is_valid(&found[i])) {
			ARRAY_PUSH(*to, found[i]);
		}
	}
}

bool gaps_cut(sonde_gap *gap, int64_t time)
{
	gap->from = MAX(gap->from, time);
	return gap->until > time;
}

const char *gaps_cause(sonde_gap_cause cause)
{
	static const char *const causes[SONDE_GAP_CAUSES] = {
		[SONDE_GAP_AGE] = "for being older than sonde.max_age",
		[SONDE_GAP_SIZE] = "to keep within sonde.max_size",
		[SONDE_GAP_FLOOD] = "as a flood of tiny processes that outgrew its part of sonde.max_size",
		[SONDE_GAP_FILES] = "to bound the number of files",
	};
	return causes[cause];
}

/* Whoever names no range asks for what max_age keeps, and need not hear each time that there was more. */
static int64_t start_of_range(const gap_list *gaps, const filter *only)
{
	int64_t start = only->since;
	for (size_t i = 0; !only->since && !only->until && i < gaps->count; i++) {
		if (gaps->items[i].cause == SONDE_GAP_AGE && gaps->items[i].until >= start &&
			gaps->items[i].until < INT64_MAX) {
			start = gaps->items[i].until + 1;
		}
	}
	return start;
}

char *gaps_describe(const gap_list *gaps, const filter *only)
{
	int64_t since = start_of_range(gaps, only), until = only->until ? only->until : INT64_MAX;
	buffer text = {0};
	for (sonde_gap_cause cause = 0; cause < SONDE_GAP_CAUSES; cause++) {
		int64_t first = INT64_MAX, last = -1;
		for (size_t i = 0; i < gaps->count; i++) {
			const sonde_gap *gap = &gaps->items[i];
			if (gap->cause == cause && gap->until >= since && gap->from < until) {
				first = gap->from < first ? gap->from : first;
				last = gap->until > last ? gap->until : last;
			}
		}
		if (last >= 0) {
			buffer_printf(&text, "%s between %s and %s, %s",
				text.length ? "; and" : "Part of this range of time is gone. The spool evicted recordings from",
				units_time(first > since ? first : since).text, units_time(last < until ? last : until).text,
				gaps_cause(cause));
		}
	}
	if (text.length) {
		buffer_add_byte(&text, '.');
	}
	return text.data;
}
