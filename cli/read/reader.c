#include "read/reader.h"

#include <inttypes.h>

#include "read/moved.h"
#include "analysis/problems.h"
#include "read/reading.h"
#include "read/source.h"
#include "util/message.h"

typedef enum {
	PASS_SURVEY,
	PASS_DELIVERY,
} pass;

typedef enum {
	WALK_DONE,
	WALK_MALFORMED,
	WALK_GONE,
} walk_result;

typedef struct {
	reading reading;
	int flags;
	uint64_t bytes_done, bytes_in_all;
	size_t gone;
	map damaged_paths;
	moved_segments moved;
	uint32_t process;
} reader;

static bool is_header_of(const catalog_segment *entry, uint64_t kind, cursor body)
{
	return kind == SONDE_RECORD_HEADER && cursor_left(&body) >= SONDE_ID_SIZE &&
		memcmp(body.at, entry->id, SONDE_ID_SIZE) == 0;
}

/* The scan has checked the checksums, and the decoders are safe on any bytes, so they are not checked again. */
static walk_result walk_chunks(reader *job, source *input, const catalog_segment *entry, pass which)
{
	reading *r = &job->reading;
	uint64_t end = which == PASS_SURVEY || entry->to > entry->length ? entry->length : entry->to;
	for (uint64_t offset = SONDE_PREAMBLE_SIZE, next; offset < end; offset = next) {
		cursor chunk, body;
		if (source_chunk(input, entry->file_offset + offset, false, &chunk) != CHUNK_WHOLE) {
			return WALK_GONE;
		}
		next = offset + SONDE_CHUNK_HEADER_SIZE + cursor_left(&chunk);
		/* A request's last samples can be one chunk later than its last record. */
		r->in_range = which == PASS_SURVEY ? next >= entry->from : offset >= entry->from;
		uint64_t kind;
		if (offset == SONDE_PREAMBLE_SIZE &&
			!(cursor_record(&chunk, &kind, &body) && is_header_of(entry, kind, body))) {
			return WALK_GONE;
		}
		for (r->position = next - cursor_left(&chunk); cursor_record(&chunk, &kind, &body);
			 r->position = next - cursor_left(&chunk)) {
			(which == PASS_SURVEY ? survey_record : deliver_record)(r, kind, &body);
			if (body.bad) {
				return WALK_MALFORMED;
			}
		}
		if (chunk.bad) {
			return WALK_MALFORMED;
		}
		if (which == PASS_DELIVERY && (job->flags & READER_PROGRESS)) {
			message_progress("Reading", (double) (job->bytes_done + next) / (double) job->bytes_in_all);
		}
	}
	return WALK_DONE;
}

static walk_result walk_segment(reader *job, const catalog_segment *entry, pass which)
{
	source input;
	catalog_segment place = *entry;
	if (!source_open(&input, place.path) && !(moved_find(&job->moved, &place) && source_open(&input, place.path))) {
		return WALK_GONE;
	}
	source_end_at(&input, place.file_offset + place.length);
	dictionary_reset(&job->reading.dictionary, job->reading.profile);
	walk_result result = walk_chunks(job, &input, &place, which);
	source_close(&input);
	return result;
}

static bool has_range(const catalog_segment *entry)
{
	return entry->from < entry->to;
}

typedef struct {
	profile_segment *segment;
	uint64_t malformed_at; /* or 0 */
	bool gone;
} surveyed_segment;

static surveyed_segment survey_segment(reader *job, const catalog_segment *entry)
{
	reading *r = &job->reading;
	profile_segment *segment = memory_alloc(1, sizeof(*segment));
	*segment = (profile_segment){
		.path = profile_string(r->profile, profile_add_string(r->profile, entry->path)),
		.process = job->process,
		.pid = entry->pid,
		.sequence = entry->sequence,
		.start = entry->start,
	};
	memcpy(segment->id, entry->id, SONDE_ID_SIZE);
	memcpy(segment->process_id, entry->process_id, SONDE_ID_SIZE);
	ARRAY_PUSH(r->profile->segments, segment);

	r->segment = segment;
	r->meta.count = 0;
	r->meta_final = r->labels_used = false;
	walk_result result = walk_segment(job, entry, PASS_SURVEY);
	labels_id used = segment->labels;
	if (r->meta_changed) {
		survey_apply_meta(r);
	}
	/* A label that came late applies to the requests before it too. */
	if (r->labels_used && used != segment->labels) {
		r->meta_final = true;
		result = walk_segment(job, entry, PASS_SURVEY);
	}
	return (surveyed_segment){segment, result == WALK_MALFORMED ? r->position : 0, result == WALK_GONE};
}

static void deliver_segment(reader *job, const catalog_segment *entry, surveyed_segment surveyed)
{
	reading *r = &job->reading;
	r->segment = surveyed.segment;
	r->latest_time = entry->start;
	if (r->visitor->segment) {
		r->visitor->segment(r->visitor->context, r->segment);
	}
	catalog_segment readable = *entry;
	if (surveyed.malformed_at && surveyed.malformed_at < readable.to) {
		readable.to = surveyed.malformed_at;
	}
	walk_result result = walk_segment(job, &readable, PASS_DELIVERY);
	job->gone += result == WALK_GONE;
	job->bytes_done += entry->to;

	uint64_t malformed_at = result == WALK_MALFORMED ? r->position : surveyed.malformed_at;
	if (malformed_at && !entry->file_damaged) {
		r->profile->summary.damaged += !(*map_at(&job->damaged_paths, profile_add_string(r->profile, entry->path)))++;
	}
	if (malformed_at && (job->flags & READER_WARN_DAMAGE)) {
		message_warning("'%s' is damaged at byte %" PRIu64 ", where a record is malformed or past the format's limits; "
						"the rest of that segment is lost",
			entry->path, entry->file_offset + malformed_at);
	}
}

static void read_process(reader *job, const catalog_segment *entries, size_t count)
{
	for (; count && !has_range(entries); count--) {
		entries++;
	}
	if (!count) {
		return;
	}
	reading *r = &job->reading;
	surveyed_segment *surveyed = memory_alloc(count, sizeof(*surveyed));
	for (size_t i = 0; i < count; i++) {
		surveyed[i] = survey_segment(job, &entries[i]);
	}
	r->segment = NULL;
	r->has_data = false;
	for (size_t i = 0; i < count; i++) {
		if (has_range(&entries[i]) && surveyed[i].gone) {
			job->gone++;
		} else if (has_range(&entries[i])) {
			deliver_segment(job, &entries[i], surveyed[i]);
		}
	}
	threads_finish(r);
	if (r->segment && r->visitor->process_end) {
		r->visitor->process_end(r->visitor->context, r->segment);
	}
	r->profile->summary.processes += r->has_data;
	if (r->has_data || !filter_is_set(&r->selection.filter)) {
		problems_count(r->profile, r->profile->segments.count - count);
	}
	job->process++;
	r->requests.count = 0;
	map_free(&r->request_places);
	free(surveyed);
}

static void start_reading(reading *r, profile *p, const filter *only, const profile_visitor *visitor)
{
	*r = (reading){.profile = p, .visitor = visitor, .exception_key = profile_add_string(p, "exception")};
	selection_init(&r->selection, p, only);
	for (size_t i = 0; i < p->summary.counters.count; i++) {
		*map_at(&r->counter_places, p->summary.counters.items[i].name) = i + 1;
	}
}

static void end_reading(reading *r)
{
	selection_free(&r->selection);
	dictionary_free(&r->dictionary);
	map_free(&r->counter_places);
	ARRAY_FREE(r->heap_entries);
	ARRAY_FREE(r->requests);
	ARRAY_FREE(r->meta);
}

size_t reader_read(profile *into, const catalog *from, const filter *only, const profile_visitor *visitor, int flags)
{
	reader job = {.flags = flags};
	start_reading(&job.reading, into, only, visitor);
	if (into->segments.count) {
		job.process = into->segments.items[into->segments.count - 1]->process + 1;
	}
	const catalog_segment *entries = from->segments.items;
	size_t count = from->segments.count;
	for (size_t i = 0; i < count; i++) {
		job.bytes_in_all += has_range(&entries[i]) ? entries[i].to : 0;
	}
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && memcmp(entries[first].process_id, entries[end].process_id, SONDE_ID_SIZE) == 0) {
			end++;
		}
		read_process(&job, entries + first, end - first);
	}
	if (flags & READER_PROGRESS) {
		message_progress_end();
	}
	if (flags & READER_WARN_NO_MATCH) {
		selection_warn_of_no_match(&job.reading.selection);
	}
	end_reading(&job.reading);
	map_free(&job.damaged_paths);
	moved_free(&job.moved);
	return job.gone;
}
