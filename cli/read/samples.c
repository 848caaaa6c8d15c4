/* Decodes a record of samples, and delivers those that pass the filters. */
#include "read/admit.h"

#define SAMPLES_AHEAD 32

/* A sample as the segment has it. */
typedef struct {
	uint8_t tag;
	uint32_t labels, stack, operation;
	uint32_t variety; /* an exception's class, or a sonde_io_kind */
	uint64_t request_id;
	int64_t offset;
	int64_t values[2];
	int64_t errors, length, calls;
} coded_sample;

static void decode_values(const dictionary *d, cursor *body, unsigned kind, coded_sample *sample)
{
	sample->values[0] = cursor_amount(body);
	if (kind == SONDE_SAMPLE_OPERATION) {
		sample->values[1] = cursor_duration(body);
		sample->errors = cursor_amount(body);
		sample->length = sample->values[1] + cursor_offset(body);
		if (!sample->operation || sample->length < 0) {
			cursor_fail(body);
		}
	} else if (kind_is_in(kind, IO_KINDS)) {
		sample->values[1] = cursor_duration(body);
		sample->calls = cursor_amount(body);
		sample->variety = (uint32_t) cursor_at_most(body, SONDE_IO_KINDS - 1);
	} else if (kind == SONDE_SAMPLE_EXCEPTION) {
		sample->variety = DICTIONARY_REFERENCE(body, d->strings);
	} else {
		sample->values[1] = cursor_amount(body);
	}
}

/* Returns false at the end of the record, or if it is bad. */
static inline bool decode_sample(
	const dictionary *d, cursor *body, const coded_sample *before, coded_sample *restrict sample)
{
	if (!cursor_left(body)) {
		return false;
	}
	*sample = (coded_sample){.tag = *body->at++};
	sample->request_id = sample->tag & SONDE_SAMPLE_NEW_REQUEST ? cursor_number(body) : before->request_id;
	sample->labels = sample->tag & SONDE_SAMPLE_NEW_LABELS ? DICTIONARY_REFERENCE(body, d->labels) : before->labels;
	sample->offset = before->offset + cursor_offset(body);
	sample->stack = DICTIONARY_REFERENCE(body, d->stacks);
	sample->operation = sample->tag & SONDE_SAMPLE_IN_OPERATION ? DICTIONARY_REFERENCE(body, d->operations) : 0;
	unsigned kind = sample->tag & SONDE_SAMPLE_KIND_MASK;
	if (kind_is_in(kind, TIME_KINDS)) {
		sample->values[0] = cursor_duration(body);
		sample->values[1] = !(sample->tag & SONDE_SAMPLE_FILLER);
	} else {
		decode_values(d, body, kind, sample);
	}
	if (llabs(sample->offset) > CURSOR_MICROSECONDS_MAX * NS_PER_US) {
		cursor_fail(body);
	}
	return !body->bad;
}

/* The labels, with the one that says which exception, operation or medium this is. */
static labels_id with_kind_label(reading *r, labels_id labels, unsigned kind, const coded_sample *coded)
{
	dictionary *d = &r->dictionary;
	profile *p = r->profile;
	if (kind == SONDE_SAMPLE_EXCEPTION) {
		profile_label label = {r->exception_key, dictionary_string(d, coded->variety)};
		return profile_add_labels(p, labels, &label, coded->variety != 0);
	}
	bool is_run = kind == SONDE_SAMPLE_OPERATION;
	uint32_t variety = is_run ? d->operations.items[coded->operation].fields.kind : coded->variety;
	uint64_t *known = map_at(&r->kind_labels, MAP_KEY(labels, 2 * variety + is_run));
	if (!*known) {
		const char *medium = variety == SONDE_IO_FILE ? "file" : "socket";
		profile_label label = {profile_add_string(p, is_run ? LABEL_OPERATION_KIND : LABEL_IO_KIND), 0};
		label.value = profile_add_string(p, is_run ? sonde_operation_kind_name(variety) : medium);
		*known = profile_add_labels(p, labels, &label, 1);
	}
	return (labels_id) *known;
}

/* `sample` holds the one before. Returns false if a total would overflow. */
static bool take_sample(reading *r, const coded_sample *coded, profile_sample *sample)
{
	dictionary *d = &r->dictionary;
	if (coded->request_id != sample->request_id) {
		sample->request_id = coded->request_id;
		sample->request = reading_request(r, coded->request_id);
	}
	sample->time = r->segment->start + coded->offset;
	if (!admit_time(r, sample->time, sample->time, sample->request)) {
		return true;
	}
	string_id endpoint = sample->request ? sample->request->endpoint : 0;
	sample->labels = dictionary_labels(d, coded->labels, r->segment->labels, endpoint);
	sample->kind = coded->tag & SONDE_SAMPLE_KIND_MASK;
	if (sample->kind >= SONDE_SAMPLE_EXCEPTION) {
		sample->labels = with_kind_label(r, sample->labels, sample->kind, coded);
	}
	if (!selection_labels(&r->selection, sample->labels, r->segment)) {
		return true;
	}
	sample->filler = coded->tag & SONDE_SAMPLE_FILLER;
	sample->values[0] = coded->values[0];
	sample->values[1] = coded->values[1];
	sample->span = &d->labels.items[coded->labels].span;
	sample->stack = selection_stack(&r->selection, dictionary_stack(d, coded->stack));
	if (!sample->stack) {
		return true;
	}
	sample->operation = coded->operation ? dictionary_operation(d, coded->operation) : 0;
	sample->errors = coded->errors;
	sample->length = coded->length;
	sample->calls = coded->calls;
	if (!admit_sample(r, sample)) {
		return false;
	}
	if (r->visitor->waits && sample->kind == SONDE_SAMPLE_SLEEP && r->visitor->event) {
		threads_note_sleep(r, sample);
	}
	return true;
}

/* Samples are decoded ahead of their use, so that their stacks are on the way into the cache. */
void samples_deliver(reading *r, cursor *body)
{
	profile_sample sample = {.segment = r->segment, .thread = cursor_number(body)};
	coded_sample batch[SAMPLES_AHEAD];
	const coded_sample *before = &(coded_sample){0};
	size_t count;
	do {
		for (count = 0; count < SAMPLES_AHEAD && decode_sample(&r->dictionary, body, before, &batch[count]); count++) {
			before = &batch[count];
			dictionary_prefetch_stack(&r->dictionary, before->stack);
		}
		for (size_t i = 0; i < count; i++) {
			if (!take_sample(r, &batch[i], &sample)) {
				cursor_fail(body);
				return;
			}
		}
	} while (count == SAMPLES_AHEAD);
}

void samples_include_times(cursor *body, time_span *span)
{
	static const dictionary boundless = {.strings.count = UINT32_MAX,
		.stacks.count = UINT32_MAX,
		.labels.count = UINT32_MAX,
		.operations.count = UINT32_MAX};
	cursor_number(body);
	for (coded_sample before = {0}, sample; decode_sample(&boundless, body, &before, &sample); before = sample) {
		*span = (time_span){MIN(span->first, sample.offset), MAX(span->last, sample.offset)};
	}
}
