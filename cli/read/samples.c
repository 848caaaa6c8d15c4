/* Decodes a record of samples, and delivers those that pass the filters. */
#include "read/admit.h"

#define SAMPLES_AHEAD 32

/* A sample as the segment has it. */
typedef struct {
	uint8_t tag;
	uint32_t labels, stack, exception;
	uint64_t request_id;
	int64_t offset;
	int64_t values[2];
} coded_sample;

/* Returns false at the end of the record, or if it is bad. */
static inline bool decode_sample(const dictionary *d, cursor *body, const coded_sample *before, coded_sample *sample)
{
	/* An unknown kind has an unknown length, so the rest of the record goes with it. */
	if (!cursor_left(body) || !kind_is_in(*body->at & SONDE_SAMPLE_KIND_MASK, KNOWN_KINDS)) {
		return false;
	}
	sample->tag = *body->at++;
	sample->request_id = sample->tag & SONDE_SAMPLE_NEW_REQUEST ? cursor_number(body) : before->request_id;
	sample->labels = sample->tag & SONDE_SAMPLE_NEW_LABELS ? DICTIONARY_REFERENCE(body, d->labels) : before->labels;
	sample->offset = before->offset + cursor_offset(body);
	sample->stack = DICTIONARY_REFERENCE(body, d->stacks);
	unsigned kind = sample->tag & SONDE_SAMPLE_KIND_MASK;
	if (kind_is_in(kind, TIME_KINDS)) {
		sample->values[0] = cursor_duration(body);
		sample->values[1] = !(sample->tag & SONDE_SAMPLE_FILLER);
	} else {
		sample->values[0] = cursor_amount(body);
		sample->values[1] = kind_is_in(kind, PAIRED_KINDS) ? cursor_amount(body) : 0;
	}
	sample->exception = kind == SONDE_SAMPLE_EXCEPTION ? DICTIONARY_REFERENCE(body, d->strings) : 0;
	if (llabs(sample->offset) > CURSOR_MICROSECONDS_MAX * NS_PER_US) {
		cursor_fail(body);
	}
	return !body->bad;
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
	if (coded->exception) {
		profile_label label = {r->exception_key, dictionary_string(d, coded->exception)};
		sample->labels = profile_add_labels(r->profile, sample->labels, &label, 1);
	}
	if (!selection_labels(&r->selection, sample->labels, r->segment)) {
		return true;
	}
	sample->kind = coded->tag & SONDE_SAMPLE_KIND_MASK;
	sample->filler = coded->tag & SONDE_SAMPLE_FILLER;
	sample->values[0] = coded->values[0];
	sample->values[1] = coded->values[1];
	sample->span = &d->labels.items[coded->labels].span;
	sample->stack = selection_stack(&r->selection, dictionary_stack(d, coded->stack));
	if (!sample->stack) {
		return true;
	}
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
	static const dictionary boundless = {
		.strings.count = UINT32_MAX, .stacks.count = UINT32_MAX, .labels.count = UINT32_MAX};
	cursor_number(body);
	for (coded_sample sample = {0}; decode_sample(&boundless, body, &sample, &sample);) {
		*span = (time_span){MIN(span->first, sample.offset), MAX(span->last, sample.offset)};
	}
}
