#include "read/reader.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "history/parcel.h"
#include "read/blend.h"
#include "read/moved.h"
#include "read/reading.h"
#include "read/source.h"
#include "store/folding.h"
#include "util/message.h"
#include "util/parallel.h"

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
	const catalog_segment *entry;
	uint64_t at;
} malformed_record;

typedef struct {
	_Atomic uint64_t done;
	uint64_t in_all;
} progress;

/* Reads a run of whole processes. */
typedef struct {
	reading reading;
	const catalog_segment *entries;
	size_t count;
	progress *progress; /* or NULL */
	size_t gone;
	ARRAY(malformed_record) malformed;
	moved_segments moved;
	buffer unpacked;
} reader;

static bool is_header_of(const catalog_segment *entry, uint64_t kind, cursor body)
{
	return kind == SONDE_RECORD_HEADER && cursor_left(&body) >= SONDE_ID_SIZE &&
		memcmp(body.at, entry->id, SONDE_ID_SIZE) == 0;
}

/* `end` is the position after them. */
static walk_result walk_records(reading *r, cursor records, uint64_t end, pass which)
{
	uint64_t kind;
	cursor body;
	for (r->position = end - cursor_left(&records); cursor_record(&records, &kind, &body);
		 r->position = end - cursor_left(&records)) {
		(which == PASS_SURVEY ? survey_record : deliver_record)(r, kind, &body);
		if (body.bad) {
			return WALK_MALFORMED;
		}
	}
	return records.bad ? WALK_MALFORMED : WALK_DONE;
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
		r->left = offset < entry->archived.taken ? entry->left : (time_span){0};
		uint64_t kind;
		if (offset == SONDE_PREAMBLE_SIZE &&
			!(cursor_record(&chunk, &kind, &body) && is_header_of(entry, kind, body))) {
			return WALK_GONE;
		}
		if (walk_records(r, chunk, next, which) != WALK_DONE) {
			return WALK_MALFORMED;
		}
	}
	return WALK_DONE;
}

static cursor unpack(reader *job, const catalog_segment *entry)
{
	reading *r = &job->reading;
	dictionary_reset(&r->dictionary, r->profile, true);
	r->in_range = true;
	r->left = (time_span){0};
	bool whole = parcel_unpack(&entry->stored->parcel, &job->unpacked);
	const uint8_t *start = (const uint8_t *) job->unpacked.data;
	return (cursor){start, start + (whole ? job->unpacked.length : 0), !whole};
}

static walk_result walk_segment(reader *job, const catalog_segment *entry, pass which)
{
	job->reading.stored = entry->stored;
	if (entry->stored) {
		return walk_records(&job->reading, unpack(job, entry), SONDE_PREAMBLE_SIZE + entry->length, which);
	}
	source input;
	catalog_segment place = *entry;
	if (!source_open(&input, place.path) && !(moved_find(&job->moved, &place) && source_open(&input, place.path))) {
		return WALK_GONE;
	}
	source_end_at(&input, place.file_offset + place.length);
	dictionary_reset(&job->reading.dictionary, job->reading.profile, false);
	walk_result result = walk_chunks(job, &input, &place, which);
	source_close(&input);
	return result;
}

typedef struct {
	profile_segment *segment;
	uint64_t malformed_at; /* or 0 */
	bool gone;
} surveyed_segment;

static surveyed_segment survey_segment(reader *job, const catalog_segment *entry, uint32_t process)
{
	reading *r = &job->reading;
	profile_segment *segment = memory_alloc(1, sizeof(*segment));
	*segment = (profile_segment){
		.process = process,
		.pid = entry->pid,
		.start = entry->start,
		.archived = entry->stored,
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

static void show_progress(const reader *job, const catalog_segment *read)
{
	if (job->progress) {
		uint64_t done = atomic_fetch_add(&job->progress->done, read->to) + read->to;
		message_progress("Reading", (double) done / (double) job->progress->in_all);
	}
}

static void deliver_segment(reader *job, const catalog_segment *entry, surveyed_segment surveyed)
{
	reading *r = &job->reading;
	r->segment = surveyed.segment;
	r->latest_time = entry->from && entry->from == entry->archived.taken ? entry->archived.times.last : entry->start;
	if (r->visitor->segment) {
		r->visitor->segment(r->visitor->context, r->segment);
	}
	catalog_segment readable = *entry;
	if (surveyed.malformed_at && surveyed.malformed_at < readable.to) {
		readable.to = surveyed.malformed_at;
	}
	walk_result result = walk_segment(job, &readable, PASS_DELIVERY);
	job->gone += result == WALK_GONE;
	r->process_end = MAX(r->process_end, r->latest_time);
	uint64_t malformed_at = result == WALK_MALFORMED ? r->position : surveyed.malformed_at;
	if (malformed_at) {
		ARRAY_PUSH(job->malformed, (malformed_record){entry, malformed_at});
	}
	show_progress(job, entry);
}

static void read_process(reader *job, const catalog_segment *entries, size_t count)
{
	/* The segment before the first range may have the only record of a request that goes on in it. */
	for (; count && !scan_has_range(entries) && !(count > 1 && scan_has_range(entries + 1)); count--) {
		entries++;
	}
	if (!count) {
		return;
	}
	reading *r = &job->reading;
	surveyed_segment *surveyed = memory_alloc(count, sizeof(*surveyed));
	uint32_t process = profile_process_count(r->profile);
	for (size_t i = 0; i < count; i++) {
		surveyed[i] = survey_segment(job, &entries[i], process);
	}
	r->segment = NULL;
	r->has_data = false;
	r->process_end = 0;
	for (size_t i = 0; i < count; i++) {
		if (scan_has_range(&entries[i]) && surveyed[i].gone) {
			job->gone++;
		} else if (scan_has_range(&entries[i])) {
			deliver_segment(job, &entries[i], surveyed[i]);
		}
	}
	threads_finish(r);
	if (r->segment && r->visitor->process_end) {
		r->visitor->process_end(r->visitor->context, r->segment);
	}
	for (size_t i = 0; i < count; i++) {
		reading_note_process(r, profile_process_key(entries->process_id), surveyed[i].segment);
	}
	r->requests.count = 0;
	map_free(&r->request_places);
	free(surveyed);
}

static void read_block(reader *job, const catalog_segment *entry)
{
	if (!sums_deliver(&job->reading, unpack(job, entry))) {
		ARRAY_PUSH(job->malformed, (malformed_record){entry, 0});
	}
	show_progress(job, entry);
}

/* It leaves no trace in the summary. */
static void read_example(reader *job, const catalog_segment *entry)
{
	reading *r = &job->reading;
	const profile_visitor *visitor = r->visitor;
	profile_summary summary = r->profile->summary;
	size_t sightings = r->census.count;
	r->visitor = visitor->examples;
	read_process(job, entry, 1);
	r->visitor = visitor;
	summary.counters = r->profile->summary.counters;
	r->profile->summary = summary;
	r->census.count = sightings;
	r->segment->used = false;
	r->segment->sampled = (time_span){0};
}

static bool same_process(const catalog_segment *a, const catalog_segment *b)
{
	return !stored_is_alone(a->stored) && !stored_is_alone(b->stored) &&
		memcmp(a->process_id, b->process_id, SONDE_ID_SIZE) == 0;
}

static uint64_t size_of(const catalog_segment *entries, size_t count)
{
	uint64_t size = 0;
	for (size_t i = 0; i < count; i++) {
		size += scan_has_range(&entries[i]) ? entries[i].to : 0;
	}
	return size;
}

/* Set the entries and the progress first. */
static void read_entries(reader *job, profile *into, const filter *only, const profile_visitor *visitor)
{
	reading *r = &job->reading;
	*r = (reading){.profile = into, .visitor = visitor, .exception_key = profile_add_string(into, "exception")};
	r->dictionary.stackless = visitor->stackless;
	selection_init(&r->selection, into, only);
	for (size_t first = 0, end = 1; first < job->count; first = end++) {
		const catalog_segment *entry = &job->entries[first];
		while (end < job->count && same_process(entry, &job->entries[end])) {
			end++;
		}
		if (entry->stored && entry->stored->role == STORED_BLOCK) {
			read_block(job, entry);
		} else if (entry->stored && entry->stored->role == STORED_EXAMPLE) {
			read_example(job, entry);
		} else {
			read_process(job, entry, end - first);
		}
	}
	buffer_free(&job->unpacked);
	dictionary_free(&r->dictionary);
	map_free(&r->kind_labels);
	ARRAY_FREE(r->heap_entries);
	ARRAY_FREE(r->requests);
	ARRAY_FREE(r->meta);
	moved_free(&job->moved);
}

static void free_reader(reader *job)
{
	selection_free(&job->reading.selection);
	ARRAY_FREE(job->malformed);
	ARRAY_FREE(job->reading.census);
}

/* Warnings wait until now, so that they come in one order. */
static void conclude(reader *job, const catalog *from, blend *sources, int flags)
{
	message_progress_end();
	const selection *chosen = &job->reading.selection;
	job->reading.profile->summary.narrowed |= chosen->judges_requests || chosen->labels.count || chosen->rules.count;
	job->reading.profile->summary.gone += job->gone;
	census_conclude(&job->reading.census, job->reading.profile);
	blend_tell(sources, &job->reading.selection.filter, job->reading.profile);
	map files = {0};
	ARRAY_EACH (record, job->malformed) {
		const catalog_segment *entry = record->entry;
		job->reading.profile->summary.damaged += !entry->file_damaged && !(*map_at(&files, (uintptr_t) entry->path))++;
		if (flags & READER_WARN_DAMAGE) {
			message_warning("'%s' is damaged at byte %" PRIu64 ", where a record is malformed or past the format's "
							"limits; the rest of that segment is lost",
				entry->path, entry->file_offset + record->at);
		}
	}
	map_free(&files);
	if (flags & READER_WARN_NO_MATCH) {
		ARRAY_EACH (entry, from->segments) {
			if (!scan_has_range(entry)) {
				time_span_merge(&job->reading.selection.seen, scan_times(entry));
			}
		}
		time_span_merge(&job->reading.selection.seen, sources->extent);
		job->reading.selection.passed_time |= sources->searched.last > 0;
		selection_warn_of_no_match(&job->reading.selection);
	}
	if (job->gone && (flags & READER_WARN_GONE)) {
		message_warning("%zu of %zu segments were deleted during the read", job->gone, from->segments.count);
	}
	free_reader(job);
	blend_free(sources);
}

void reader_read(profile *into, const catalog *from, const filter *only, const profile_visitor *visitor, int flags)
{
	blend sources = blend_new(from, only ? only : &(filter){0}, (blend_needs){.sums = visitor->batch});
	progress shown = {.in_all = size_of(sources.entries.items, sources.entries.count)};
	reader job = {.entries = sources.entries.items, .count = sources.entries.count};
	job.progress = flags & READER_PROGRESS ? &shown : NULL;
	read_entries(&job, into, only, visitor);
	conclude(&job, from, &sources, flags);
}

typedef struct {
	reader reader;
	aggregate *result;
} part;

typedef struct {
	const aggregate_shape *shape;
	const filter *only;
	ARRAY(part) parts;
	size_t stride; /* between two parts that are merged in this round */
} division;

/* Cuts the catalog into at most so many runs of about one size. */
static void divide(division *job, const blend *from, uint64_t wanted, progress *shown)
{
	const catalog_segment *entries = from->entries.items;
	uint64_t share = size_of(entries, from->entries.count) / wanted + 1, before = 0;
	ARRAY_PUSH(job->parts, (part){{.entries = entries, .progress = shown}, NULL});
	for (size_t i = 0; i < from->entries.count; before += size_of(&entries[i++], 1)) {
		if (i && before >= share * job->parts.count - share / 16 && job->parts.count < wanted &&
			!same_process(&entries[i - 1], &entries[i])) {
			ARRAY_PUSH(job->parts, (part){{.entries = &entries[i], .progress = shown}, NULL});
		}
		job->parts.items[job->parts.count - 1].reader.count++;
	}
}

static void read_part(void *context, size_t index)
{
	const division *job = context;
	part *own = &job->parts.items[index];
	own->result = aggregate_new(job->shape);
	profile_visitor visitor = aggregate_visitor(own->result);
	read_entries(&own->reader, own->result->p, job->only, &visitor);
	aggregate_settle(own->result);
}

static void merge_parts(void *context, size_t index)
{
	const division *job = context;
	part *into = &job->parts.items[2 * index * job->stride], *from = into + job->stride;
	profile_ids ids = profile_merge(into->result->p, from->result->p);
	selection_merge(&into->reader.reading.selection, &from->reader.reading.selection, &ids);
	into->reader.gone += from->reader.gone;
	ARRAY_MOVE(into->reader.malformed, from->reader.malformed);
	ARRAY_MOVE(into->reader.reading.census, from->reader.reading.census);
	free_reader(&from->reader);
	aggregate_merge(into->result, from->result, &ids);
	profile_ids_free(&ids);
}

/* Only forged recordings come near the bound of a sum, and where it is passed only one thread can tell. */
static bool sums_fit(const division *job)
{
	for (size_t at = 0; at < (size_t) 2 * KINDS; at++) {
		int64_t sum = 0;
		ARRAY_EACH (each, job->parts) {
			sum_add(&sum, each->result->p->summary.sums[at / 2][at % 2]);
		}
		if (job->parts.count > 1 && sum > KIND_SUM_MAX / 2) {
			return false;
		}
	}
	return true;
}

aggregate *reader_aggregate(const aggregate_shape *shape, const catalog *from, const filter *only, int flags)
{
	blend sources = blend_new(from, only ? only : &(filter){0}, (blend_needs){true, shape->timelines});
	progress shown = {.in_all = size_of(sources.entries.items, sources.entries.count)};
	division job = {.shape = shape, .only = only};
	for (uint64_t wanted = parallel_threads();; wanted = 1) {
		divide(&job, &sources, wanted, flags & READER_PROGRESS ? &shown : NULL);
		parallel_for(job.parts.count, read_part, &job);
		if (sums_fit(&job)) {
			break;
		}
		ARRAY_EACH (each, job.parts) {
			free_reader(&each->reader);
			aggregate_free(each->result);
		}
		shown.done = job.parts.count = 0;
	}
	for (job.stride = 1; job.stride < job.parts.count; job.stride *= 2) {
		parallel_for((job.parts.count + job.stride - 1) / (2 * job.stride), merge_parts, &job);
	}
	aggregate *whole = job.parts.items->result;
	conclude(&job.parts.items->reader, from, &sources, flags);
	ARRAY_FREE(job.parts);
	aggregate_finish(whole);
	/* A read of some chosen requests cannot tell which values are rare. */
	bool folds = (shape->keeps & KEEP_NAMES) && !(only && only->wants_request);
	return folds ? folding_apply(whole) : whole;
}
