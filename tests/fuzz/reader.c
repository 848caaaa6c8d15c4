/* A libFuzzer target: any bytes, as a recording and as a block of history, through the reader,
 * the filters, the analysis (of operations too) and an exporter. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "analysis/analysis.h"
#include "history/parcel.h"
#include "output/export/export_format.h"
#include "read/reader.h"
#include "read/source.h"
#include "util/text.h"

/* Random changes would otherwise stop at the checksums. A chunk whose checksum starts with 0xFF is left damaged. */
static void mend_checksums(uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at + SONDE_CHUNK_HEADER_SIZE <= size;) {
		if (memcmp(bytes + at, SONDE_MAGIC, SONDE_MAGIC_SIZE) == 0) {
			at += SONDE_PREAMBLE_SIZE;
			continue;
		}
		size_t length = source_u32(bytes + at), payload = at + SONDE_CHUNK_HEADER_SIZE;
		if (length > size - payload) {
			return;
		}
		uint32_t checksum = (uint32_t) crc32(0, bytes + payload, (uInt) length);
		if (bytes[at + 4] != 0xFF) {
			for (size_t i = 0; i < 4; i++) {
				bytes[at + 4 + i] = (uint8_t) (checksum >> (8 * i));
			}
		}
		at = payload + length;
	}
}

static filter choose_filter(size_t choice)
{
	switch (choice % 8) {
		case 0:
			return (filter){.labels = {{"endpoint=/cart"}, 1}, .slower_than = 1};
		case 1:
			return (filter){.focus = {{"a"}, 1}, .ignore = {{"^z"}, 1}, .hide = {{"Cart|/app"}, 1}};
		case 2:
			return (filter){.since = INT64_C(1704164645002000000), .until = INT64_C(1704164646000000000)};
		default:
			return (filter){0};
	}
}

static void read_as_block(const uint8_t *bytes, size_t size, const query *what, const aggregate_shape *shape)
{
	buffer records = {0};
	buffer_add(&records, bytes, size);
	stored_part block = {STORED_BLOCK, parcel_pack(&records, 0), false};
	catalog parts = {0};
	ARRAY_PUSH(parts.segments, scan_stored(&block, HISTORY_FILE));
	analysis found = analysis_new(reader_aggregate(shape, &parts, &what->filter, 0), what->type);
	analysis_free(&found);
	catalog_free(&parts);
	buffer_free(&block.parcel);
	buffer_free(&records);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const export_format *const formats[] = {
#define FORMAT(name) &export_format_##name,
#include "output/export/formats.def"
#undef FORMAT
	};
	static int file;
	static char *path;
	static FILE *nowhere;
	if (!path) {
		text_init();
		file = memfd_create("recording", 0);
		path = memory_printf("/proc/self/fd/%d", file);
		nowhere = fopen("/dev/null", "w");
	}

	buffer input = {0};
	buffer_add(&input, bytes, size);
	mend_checksums((uint8_t *) input.data, size);
	/* Long after its last write, so that the reader does not wait to see whether a cut file grows. */
	const struct timespec long_ago[2] = {{0}};
	if (ftruncate(file, 0) != 0 || pwrite(file, input.data, size, 0) != (ssize_t) size ||
		futimens(file, long_ago) != 0) {
		abort();
	}
	buffer_free(&input);

	size_t choice = crc32(0, bytes, (uInt) size);
	const export_format *format = formats[(choice >> 8) % COUNT_OF(formats)];
	query what = {.inputs = &path, .input_count = 1, .filter = choose_filter(choice)};
	what.type = (profile_type) ((choice >> 16) % (format->only_time ? TYPE_WAIT + 1 : TYPE_COUNT));
	aggregate_shape shape = {format->keeps | KEEP_OVERVIEW, .timelines.slowest = 2};
	shape.keeps |= choice >> 4 & 1 ? KEEP_DETAILS : 0;
	shape.keeps |= choice >> 5 & 1 ? KEEP_NAMES : 0;
	aggregate *data = query_read(&what, &shape);
	if (data) {
		analysis found = analysis_new(data, what.type);
		format->write(data, &what, nowhere);
		analysis_free(&found);
	}
	read_as_block(bytes, size, &what, &shape);
	query_free(&what);
	return 0;
}
