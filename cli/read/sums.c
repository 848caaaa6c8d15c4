/* Decodes a block of history, and delivers what passes the filters of labels and stacks. Time is the plan's affair. */
#include <endian.h>

#include "history/schema.h"
#include "read/admit.h"

typedef struct {
	reading *r;
	ARRAY(labels_id) label_sets;
	ARRAY(uint64_t) members;
	time_span span; /* of the source, for the summary */
	int64_t time;
	profile_sum next; /* what is known of the next record of cells */
} block_reading;

static labels_id read_labels(const block_reading *b, cursor *body)
{
	return b->label_sets.items[DICTIONARY_REFERENCE(body, b->label_sets)];
}

static int64_t read_time(cursor *body)
{
	return (int64_t) cursor_at_most(body, CURSOR_START_MAX);
}

static void define_labels(block_reading *b, cursor *body)
{
	ARRAY(profile_label) pairs = {0};
	while (cursor_left(body)) {
		profile_label pair = {.key = reading_string(b->r, body)};
		pair.value = reading_string(b->r, body);
		ARRAY_PUSH(pairs, pair);
	}
	ARRAY_PUSH(b->label_sets, profile_add_labels(b->r->profile, 0, pairs.items, pairs.count));
	ARRAY_FREE(pairs);
}

static void end_source(block_reading *b)
{
	reading *r = b->r;
	if (!r->segment) {
		return;
	}
	if (r->has_data) {
		time_span_merge(&r->profile->summary.span, b->span);
	}
	r->segment->sampled = r->segment->used ? r->segment->sampled : (time_span){0};
	ARRAY_EACH (member, b->members) {
		reading_note_process(r, *member, r->segment);
	}
	if (r->visitor->process_end) {
		r->visitor->process_end(r->visitor->context, r->segment);
	}
	r->segment = NULL;
}

static void begin_source(block_reading *b, cursor *body)
{
	reading *r = b->r;
	end_source(b);
	profile_segment source = {.process = profile_process_count(r->profile), .archived = true};
	source.meta = read_labels(b, body);
	source.labels = read_labels(b, body);
	source.start = read_time(body);
	b->time = read_time(body);
	b->span.first = read_time(body);
	b->span.last = read_time(body);
	source.sampled = b->span;
	b->members.count = 0;
	for (uint64_t key = 0; cursor_left(body);) {
		cursor_copy(body, &key, sizeof(key));
		ARRAY_PUSH(b->members, le64toh(key));
	}
	/* The id seeds the page's resampling. */
	memcpy(source.id, &(uint64_t){map_mix((uint64_t) source.start)}, sizeof(uint64_t));
	r->segment = memcpy(memory_alloc(1, sizeof(source)), &source, sizeof(source));
	ARRAY_PUSH(r->profile->segments, r->segment);
	r->has_data = false;
	r->selection.passed_time = r->selection.passed_request = true;
	time_span_merge(&r->selection.seen, b->span);
	if (r->visitor->segment) {
		r->visitor->segment(r->visitor->context, r->segment);
	}
	if (r->visitor->source) {
		r->visitor->source(
			r->visitor->context, &(profile_source){r->segment, b->time, b->members.items, b->members.count});
	}
}

static void read_columns(cursor *body, profile_sample *sample, profile_sum *sum)
{
	int64_t columns[COLUMNS] = {0};
	for (unsigned column = 0; column < history_columns(sample->kind); column++) {
		columns[column] = history_is_duration(sample->kind, column) ? cursor_duration(body) : cursor_amount(body);
	}
	bool is_time = kind_is_in(sample->kind, TIME_KINDS), is_run = sample->kind == SONDE_SAMPLE_OPERATION;
	for (size_t i = 0; i < 2; i++) {
		sample->values[i] = columns[COLUMN_FIRST + i];
		sum->observations[i] = columns[is_time ? COLUMN_SECOND : COLUMN_FIRST_OBSERVATIONS + i];
	}
	sample->errors = is_run ? columns[COLUMN_CALLS] : 0;
	sample->calls = is_run ? 0 : columns[COLUMN_CALLS];
	sample->length = is_run ? MAX(columns[COLUMN_SECOND] - columns[COLUMN_OVERLAP], 0) : 0;
}

static void read_cells(block_reading *b, cursor *body)
{
	static const profile_span no_span;
	reading *r = b->r;
	dictionary *d = &r->dictionary;
	profile_sum sum = b->next;
	b->next = (profile_sum){0};
	profile_sample sample = {.segment = r->segment, .time = b->time, .span = &no_span, .sum = &sum};
	sample.labels = read_labels(b, body);
	sample.kind = (unsigned) cursor_at_most(body, SONDE_SAMPLE_KIND_MASK);
	sum.request_kind = (unsigned) cursor_at_most(body, PROFILE_NO_REQUEST);
	sum.endpoint = reading_string(r, body);
	sum.most = cursor_amount(body);
	sum.grain = cursor_amount(body);
	if (!selection_labels(&r->selection, sample.labels, r->segment)) {
		return;
	}
	for (uint64_t stack = 0; cursor_left(body);) {
		stack += cursor_at_most(body, d->stacks.count - 1 - stack);
		sum.group = (unsigned) cursor_at_most(body, PROFILE_GROUPS - 1);
		sample.operation = dictionary_operation(d, DICTIONARY_REFERENCE(body, d->operations));
		read_columns(body, &sample, &sum);
		if (body->bad || (sample.kind == SONDE_SAMPLE_OPERATION && !sample.operation)) {
			cursor_fail(body);
			return;
		}
		sample.stack = selection_stack(&r->selection, dictionary_stack(d, (uint32_t) stack));
		if (sample.stack && !admit_sample(r, &sample)) {
			cursor_fail(body);
		}
	}
}

static void read_batch(block_reading *b, cursor *body)
{
	/* So that no sum of counts overflows. */
	const uint64_t count_max = UINT32_MAX;
	reading *r = b->r;
	profile_batch batch = {.segment = r->segment, .time = b->time, .labels = read_labels(b, body)};
	batch.kind = (sonde_request_kind) cursor_at_most(body, SONDE_REQUEST_JOB);
	batch.endpoint = reading_string(r, body);
	if (!selection_labels_of_request(&r->selection, &(profile_request){r->segment, .labels = batch.labels})) {
		return;
	}
	for (size_t group = 0; group < PROFILE_GROUPS; group++) {
		batch.count += batch.counts[group] = (int64_t) cursor_at_most(body, count_max);
	}
	batch.failures = (int64_t) cursor_at_most(body, (uint64_t) batch.count);
	batch.hosts = (int64_t) cursor_at_most(body, (uint64_t) batch.count);
	batch.duration = cursor_duration(body);
	batch.cpu = cursor_duration(body);
	batch.peak_memory = cursor_amount(body);
	for (duration_count each = {0}; cursor_left(body);) {
		each.bucket += (uint32_t) cursor_at_most(body, DURATIONS_BUCKETS - 1 - each.bucket);
		each.count = (int64_t) cursor_at_most(body, (uint64_t) batch.count);
		ARRAY_PUSH(batch.durations, each);
	}
	if (!body->bad) {
		r->segment->used = r->has_data = true;
		r->visitor->batch(r->visitor->context, &batch);
	}
	ARRAY_FREE(batch.durations);
}

static void read_events(block_reading *b, cursor *body)
{
	reading *r = b->r;
	profile_event event = {.segment = r->segment, .labels = read_labels(b, body), .summed = true};
	event.kind = (int) cursor_at_most(body, SONDE_EVENT_THREAD_STOP);
	event.again = cursor_at_most(body, 1);
	event.start = read_time(body);
	event.count = cursor_amount(body);
	event.duration = cursor_duration(body);
	event.value = (int64_t) cursor_at_most(body, INT64_MAX);
	uint32_t stack = DICTIONARY_REFERENCE(body, r->dictionary.stacks);
	event.text = reading_string(r, body);
	if (!body->bad && selection_labels(&r->selection, event.labels, r->segment)) {
		r->has_data = true;
		event.stack = stack ? dictionary_stack(&r->dictionary, stack) : 0;
		if (r->visitor->event) {
			r->visitor->event(r->visitor->context, &event);
		}
	}
}

static void read_record(block_reading *b, uint64_t kind, cursor *body)
{
	reading *r = b->r;
	if (kind == BLOCK_RECORD_LABELS) {
		define_labels(b, body);
	} else if (kind == BLOCK_RECORD_SOURCE) {
		begin_source(b, body);
	} else if (!r->segment) {
		dictionary_define(&r->dictionary, kind, body);
	} else if (kind == BLOCK_RECORD_WEIGHTS) {
		b->next.observed_part = (int64_t) cursor_at_most(body, PROFILE_PARTS);
		b->next.weight = cursor_amount(body);
	} else if (kind == BLOCK_RECORD_CELLS) {
		read_cells(b, body);
	} else if (kind == BLOCK_RECORD_BATCH) {
		read_batch(b, body);
	} else if (kind == BLOCK_RECORD_EVENTS) {
		read_events(b, body);
	} else if (kind == SONDE_RECORD_COUNTER) {
		string_id name = reading_string(r, body);
		admit_counter(r, name, cursor_amount(body), b->time);
	}
}

bool sums_deliver(reading *r, cursor records)
{
	block_reading b = {.r = r};
	ARRAY_PUSH(b.label_sets, 0);
	r->segment = NULL;
	uint64_t kind;
	for (cursor body; cursor_record(&records, &kind, &body);) {
		read_record(&b, kind, &body);
		if (body.bad) {
			cursor_fail(&records);
		}
	}
	end_source(&b);
	ARRAY_FREE(b.label_sets);
	ARRAY_FREE(b.members);
	return !records.bad;
}
