#include "read/skim.h"

#include "read/source.h"

bool skim_for_record(const catalog_segment *range, uint64_t kind, skim_test test, const void *context)
{
	source input;
	if (!source_open(&input, range->path)) {
		return true;
	}
	bool found = false;
	for (uint64_t offset = MAX(range->from, SONDE_PREAMBLE_SIZE), each; offset < range->to && !found;) {
		cursor chunk, body;
		found = source_chunk(&input, range->file_offset + offset, false, &chunk) != CHUNK_WHOLE;
		offset += SONDE_CHUNK_HEADER_SIZE + cursor_left(&chunk);
		while (!found && cursor_record(&chunk, &each, &body)) {
			found = each == kind && (!test || test(body, context));
		}
	}
	source_close(&input);
	return found;
}
