#include "read/scan.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "history/parcel.h"
#include "read/reading.h"
#include "read/source.h"

typedef struct {
	scanned_file *file;
	bool dated;
	source input;
	uint64_t wasted; /* bytes of chunks that failed their checksum */
	char *problem;
	uint64_t newer_at; /* of the version field, if that is the problem */
	bool cut; /* the problem is that the file ends too soon */
} scanner;

static void note_problem(scanner *s, char *text, bool cut)
{
	if (s->problem) {
		free(text);
		return;
	}
	s->problem = text;
	s->cut = cut;
}

static uint64_t next_magic(scanner *s, uint64_t offset)
{
	return source_find_magic(&s->input, offset, UINT64_MAX);
}

static void note_break(scanner *s, chunk_state state, uint64_t offset)
{
	if (s->problem) {
		return;
	}
	bool resumes = next_magic(s, offset + 1) < (uint64_t) s->input.status.st_size;
	const char *rest = resumes    ? "the rest of that segment is lost"
		: s->file->segments.count ? "everything before that was read"
								  : "nothing before that can be read";
	note_problem(s,
		memory_printf("is %s at byte %" PRIu64 "; %s", state == CHUNK_CUT ? "cut off" : "damaged", offset, rest),
		state == CHUNK_CUT && !resumes);
}

static bool starts_with(cursor bytes, const char *text)
{
	return cursor_left(&bytes) >= strlen(text) && memcmp(bytes.at, text, strlen(text)) == 0;
}

/* NULL if the file starts like a recording, even a slightly damaged one. */
static const char *foreign_kind(cursor start)
{
	if (!cursor_left(&start)) {
		return "is empty";
	}
	if (starts_with(start, "\x1f\x8b")) {
		return "is compressed with gzip, so it is not a Sonde recording: unpack it, unless it is a pprof export";
	}
	if (starts_with(start, "\x89SONDE\n") || starts_with(start, "\x89SONDE\r\r")) {
		return "was copied as text, which changed its line endings; copy it again as binary";
	}
	size_t wrong = 0;
	for (size_t i = 0; i < cursor_left(&start); i++) {
		wrong += start.at[i] != (uint8_t) SONDE_MAGIC[i];
	}
	return wrong <= cursor_left(&start) / 4 ? NULL : "is not a Sonde recording";
}

static bool parse_header(cursor chunk, catalog_segment *segment)
{
	uint64_t kind;
	cursor body;
	if (!cursor_record(&chunk, &kind, &body) || kind != SONDE_RECORD_HEADER) {
		return false;
	}
	cursor_copy(&body, segment->id, SONDE_ID_SIZE);
	cursor_copy(&body, segment->process_id, SONDE_ID_SIZE);
	segment->sequence = cursor_number(&body);
	segment->start = (int64_t) cursor_at_most(&body, CURSOR_START_MAX);
	segment->pid = cursor_number(&body);
	return !body.bad;
}

static bool has_end(cursor chunk)
{
	uint64_t kind;
	for (cursor body; cursor_record(&chunk, &kind, &body);) {
		if (kind == SONDE_RECORD_END) {
			return true;
		}
	}
	return false;
}

static void include_times(const scanner *s, cursor chunk, time_span *span)
{
	uint64_t kind;
	for (cursor body; s->dated && cursor_record(&chunk, &kind, &body);) {
		bool is_moment = kind == SONDE_RECORD_HEAP || kind == SONDE_RECORD_RETENTION;
		if (kind == SONDE_RECORD_SAMPLES) {
			samples_include_times(&body, span);
		} else if (kind == SONDE_RECORD_REQUEST || kind == SONDE_RECORD_EVENT || is_moment) {
			for (int before = kind == SONDE_RECORD_REQUEST ? 4 : 3; before; before--) {
				cursor_number(&body);
			}
			int64_t start = cursor_offset(&body), end = start + (is_moment ? 0 : cursor_duration(&body));
			*span = (time_span){MIN(span->first, start), MAX(span->last, end)};
		}
	}
}

static bool at_magic(scanner *s, uint64_t offset)
{
	return starts_with(source_bytes(&s->input, offset, SONDE_MAGIC_SIZE), SONDE_MAGIC);
}

static bool checked_chunk(scanner *s, uint64_t offset, cursor *chunk)
{
	chunk_state state = source_chunk(&s->input, offset, true, chunk);
	if (state != CHUNK_WHOLE) {
		s->wasted += cursor_left(chunk);
		note_break(s, state, offset);
	}
	return state == CHUNK_WHOLE;
}

/* Extends the last segment by its whole chunks, and returns where the next one starts. */
static uint64_t extend_segment(scanner *s)
{
	catalog_segment *segment = &s->file->segments.items[s->file->segments.count - 1];
	uint64_t offset = segment->file_offset + segment->length, last = 0;
	cursor chunk;
	while (offset < (uint64_t) s->input.status.st_size && !at_magic(s, offset) && checked_chunk(s, offset, &chunk)) {
		include_times(s, chunk, &segment->times);
		last = offset;
		offset += SONDE_CHUNK_HEADER_SIZE + cursor_left(&chunk);
		segment->length = offset - segment->file_offset;
	}
	if (last && source_chunk(&s->input, last, false, &chunk) == CHUNK_WHOLE) {
		segment->ended = has_end(chunk);
	}
	return next_magic(s, offset);
}

static bool begin_segment(scanner *s, uint64_t offset)
{
	cursor preamble = source_bytes(&s->input, offset, SONDE_PREAMBLE_SIZE);
	if (cursor_left(&preamble) < SONDE_PREAMBLE_SIZE) {
		note_break(s, CHUNK_CUT, offset + cursor_left(&preamble));
		return false;
	}
	uint32_t version = source_u32(preamble.at + SONDE_MAGIC_SIZE);
	if (version > SONDE_FORMAT_VERSION && version <= UINT16_MAX) {
		if (!s->problem) {
			s->newer_at = offset + SONDE_MAGIC_SIZE;
		}
		note_problem(s,
			memory_printf("has a newer format (version %" PRIu32 ") than this sonde reads (version %d); upgrade sonde",
				version, SONDE_FORMAT_VERSION),
			false);
		return false;
	}
	if (version < 1 || version > SONDE_FORMAT_VERSION) {
		note_break(s, CHUNK_DAMAGED, offset + SONDE_MAGIC_SIZE);
		return false;
	}
	cursor chunk;
	if (!checked_chunk(s, offset + SONDE_PREAMBLE_SIZE, &chunk)) {
		return false;
	}
	catalog_segment segment = {.file_offset = offset, .ended = has_end(chunk)};
	segment.length = SONDE_PREAMBLE_SIZE + SONDE_CHUNK_HEADER_SIZE + cursor_left(&chunk);
	if (!parse_header(chunk, &segment)) {
		note_break(s, CHUNK_DAMAGED, offset + SONDE_PREAMBLE_SIZE);
		return false;
	}
	include_times(s, chunk, &segment.times);
	ARRAY_PUSH(s->file->segments, segment);
	return true;
}

static void replace_problem(scanner *s, char *text, bool cut)
{
	free(s->problem);
	s->problem = NULL;
	note_problem(s, text, cut);
}

static uint64_t find_first_segment(scanner *s)
{
	uint64_t size = (uint64_t) s->input.status.st_size, offset = source_find_magic(&s->input, 0, SOURCE_SEARCH_MAX);
	if (offset < size && offset > 0) {
		note_problem(s, memory_printf("is damaged at its start; the first %" PRIu64 " bytes are lost", offset), false);
	} else if (offset > 0) {
		bool cut = size < SONDE_MAGIC_SIZE;
		note_problem(s, memory_printf("is %s at its start; nothing can be read", cut ? "cut off" : "damaged"), cut);
	}
	return offset;
}

static void scan_segments(scanner *s)
{
	uint64_t size = (uint64_t) s->input.status.st_size;
	uint64_t offset = s->file->segments.count ? extend_segment(s) : find_first_segment(s);
	/* Failed chunks can overlap, so without a bound their checksums could take quadratic time. */
	while (offset < size && s->wasted <= 4 * size + SONDE_CHUNK_MAX) {
		offset = begin_segment(s, offset) ? extend_segment(s) : next_magic(s, offset + 1);
	}
	/* Only now, since damage can make a recording's start look like anything. */
	const char *foreign = s->file->segments.count ? NULL : foreign_kind(source_bytes(&s->input, 0, SONDE_MAGIC_SIZE));
	if (foreign) {
		replace_problem(s, memory_strdup(foreign), size == 0);
	} else if (s->newer_at && s->file->segments.count) {
		replace_problem(s,
			memory_printf("is damaged at byte %" PRIu64 ", or has a segment of a newer format there, which is skipped",
				s->newer_at),
			false);
	}
}

/* A reader can catch a writer in the middle of its write, which is no damage. */
static bool is_being_written(const source *input)
{
	if (units_now() - 2 * NS_PER_SECOND > scan_modified(&input->status)) {
		return false;
	}
	usleep(20000);
	struct stat now;
	return fstat(input->descriptor, &now) == 0 && now.st_size > input->status.st_size;
}

static bool has_only_grown(const scanned_file *file, source *input)
{
	if (!file->segments.count || file->problem || input->status.st_ino != file->status.st_ino ||
		input->status.st_size < file->status.st_size) {
		return false;
	}
	/* A file that was rewritten in place has another segment there. */
	const catalog_segment *last = &file->segments.items[file->segments.count - 1];
	catalog_segment found;
	cursor chunk;
	return source_chunk(input, last->file_offset + SONDE_PREAMBLE_SIZE, false, &chunk) == CHUNK_WHOLE &&
		parse_header(chunk, &found) && memcmp(found.id, last->id, SONDE_ID_SIZE) == 0;
}

void scan_file(scanned_file *file, bool dated)
{
	scanner s = {.file = file, .dated = dated};
	if (!source_open(&s.input, file->path)) {
		file->error = errno;
		file->segments.count = 0;
		return;
	}
	if (!has_only_grown(file, &s.input)) {
		file->segments.count = 0;
	}
	scan_segments(&s);
	if (s.cut && is_being_written(&s.input)) {
		free(s.problem);
		s.problem = NULL;
	}
	free(file->problem);
	file->problem = s.problem;
	file->error = s.input.error;
	file->status = s.input.status;
	source_close(&s.input);
}

catalog_segment scan_stored(const stored_part *part, const char *path)
{
	size_t length = parcel_length(&part->parcel);
	return (catalog_segment){path, .length = length, .to = length, .stored = part};
}

void scan_free(scanned_file *file)
{
	free(file->path);
	free(file->problem);
	ARRAY_FREE(file->segments);
}
