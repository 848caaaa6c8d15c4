#include "read/presence.h"

#include "read/source.h"
#include "util/text.h"

#define SEGMENT_AGE_MAX (SONDE_SEGMENT_MAX_SECONDS * NS_PER_SECOND)

static const char *kept_text(presences *in, const char *text)
{
	uint32_t id = intern_add(&in->texts, text, strlen(text));
	return in->texts.entries.items[id].bytes;
}

/* Copies the texts. */
static void presences_add(presences *to, presence row)
{
	row.service = kept_text(to, row.service);
	row.env = kept_text(to, row.env);
	row.version = kept_text(to, row.version);
	row.host = kept_text(to, row.host);
	ARRAY_PUSH(to->all, row);
}

/* As in the reader, the last value counts, and a label of the application's stands for the setting. */
static void take_meta(presences *in, presence *row, cursor body, bool *has_own_host)
{
	cursor name = cursor_take(&body, cursor_at_most(&body, SONDE_STRING_MAX));
	buffer key = {0}, value = {0};
	text_add_repaired(&key, name.at, cursor_left(&name));
	text_add_repaired(&value, body.at, cursor_left(&body));
	bool is_label = text_starts_with(buffer_text(&key), SONDE_META_LABEL);
	const char *word = buffer_text(&key) + (is_label ? strlen(SONDE_META_LABEL) : 0);
	const char **field = strcmp(word, "service") == 0               ? &row->service
		: strcmp(word, "env") == 0                                  ? &row->env
		: strcmp(word, "version") == 0                              ? &row->version
		: strcmp(word, "host") == 0 && (is_label || !*has_own_host) ? &row->host
																	: NULL;
	if (field && !body.bad) {
		*field = kept_text(in, buffer_text(&value));
		*has_own_host |= is_label && field == &row->host;
	}
	buffer_free(&key);
	buffer_free(&value);
}

/* Reads up to the first chunk with data. Returns false if the segment has none, or has gone. */
static bool read_head(presences *in, presence *row, const catalog_segment *segment)
{
	source input;
	if (!source_open(&input, segment->path)) {
		return false;
	}
	bool has_data = false, has_own_host = false;
	cursor chunk, body;
	for (uint64_t offset = SONDE_PREAMBLE_SIZE, kind; !has_data && offset < segment->length &&
		 source_chunk(&input, segment->file_offset + offset, false, &chunk) == CHUNK_WHOLE;) {
		offset += SONDE_CHUNK_HEADER_SIZE + cursor_left(&chunk);
		while (cursor_record(&chunk, &kind, &body)) {
			if (kind == SONDE_RECORD_META) {
				take_meta(in, row, body, &has_own_host);
			}
			has_data |= kind == SONDE_RECORD_SAMPLES || kind == SONDE_RECORD_REQUEST || kind == SONDE_RECORD_HEAP ||
				kind == SONDE_RECORD_RETENTION;
		}
	}
	source_close(&input);
	return has_data;
}

static time_span span_of(const catalog *from, const catalog_segment *segment)
{
	int64_t start = segment->start;
	return from->dated ? scan_times(segment)
					   : (time_span){start, MAX(start, MIN(segment->modified, start + SEGMENT_AGE_MAX))};
}

static bool same_key(const presence *a, const presence *b)
{
	return a->service == b->service && a->env == b->env && a->version == b->version && a->host == b->host;
}

static void add_history(presences *to, history *from)
{
	sqlite3_stmt *rows = DATABASE_SELECT(&from->db,
		"SELECT service, env, version, host, first, last FROM presences WHERE first < ?", NUMBER(from->horizon));
	while (database_next(&from->db, rows)) {
		time_span span = {sqlite3_column_int64(rows, 4), sqlite3_column_int64(rows, 5)};
		presences_add(to,
			(presence){database_text(rows, 0), database_text(rows, 1), database_text(rows, 2), database_text(rows, 3),
				span, span.first < from->forgotten + HISTORY_MINUTE});
	}
}

void presences_add_catalog(presences *to, const catalog *from)
{
	ARRAY_EACH (each, from->histories) {
		if (!(*each)->problem) {
			add_history(to, *each);
		}
	}
	const char *none = kept_text(to, "");
	for (size_t first = 0, end; first < from->segments.count; first = end) {
		end = catalog_process_end(from, first);
		size_t before = to->all.count;
		for (size_t i = first; i < end; i++) {
			const catalog_segment *segment = &from->segments.items[i];
			presence row = {none, none, none, none, span_of(from, segment), i == first && segment->sequence};
			if (!read_head(to, &row, segment)) {
				continue;
			}
			if (to->all.count > before && same_key(&to->all.items[to->all.count - 1], &row)) {
				time_span_merge(&to->all.items[to->all.count - 1].span, row.span);
			} else {
				ARRAY_PUSH(to->all, row);
			}
		}
	}
}

void presences_free(presences *of)
{
	ARRAY_FREE(of->all);
	intern_free(&of->texts);
}
