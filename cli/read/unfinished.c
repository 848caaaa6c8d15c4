#include "read/unfinished.h"

#include "read/source.h"

static bool is_long_and_unfinished(cursor request, int64_t since, int64_t least)
{
	for (int before_flags = 3; before_flags; before_flags--) {
		cursor_number(&request);
	}
	if (cursor_number(&request) & SONDE_REQUEST_FINISHED) {
		return false;
	}
	int64_t start = cursor_offset(&request), duration = cursor_duration(&request);
	return duration >= least && start + duration >= since;
}

/* True if it cannot tell: the reader can follow a segment that has moved. */
static bool has_unfinished(const catalog_segment *segment, int64_t since, int64_t duration)
{
	source input;
	if (!source_open(&input, segment->path)) {
		return true;
	}
	bool found = false;
	for (uint64_t offset = SONDE_PREAMBLE_SIZE, kind; offset < segment->length && !found;) {
		cursor chunk, body;
		found = source_chunk(&input, segment->file_offset + offset, false, &chunk) != CHUNK_WHOLE;
		offset += SONDE_CHUNK_HEADER_SIZE + cursor_left(&chunk);
		while (!found && cursor_record(&chunk, &kind, &body)) {
			found = kind == SONDE_RECORD_REQUEST && is_long_and_unfinished(body, since - segment->start, duration);
		}
	}
	source_close(&input);
	return found;
}

void unfinished_narrow(catalog *files, int64_t since, int64_t duration)
{
	for (size_t first = 0, end; first < files->segments.count; first = end) {
		end = catalog_process_end(files, first);
		bool found = false;
		for (size_t i = first; i < end && !found; i++) {
			found = has_unfinished(&files->segments.items[i], since, duration);
		}
		for (size_t i = first; i < end && !found; i++) {
			files->segments.items[i].to = 0;
		}
	}
}
