#include "archive/case_writer.h"

#include <string.h>

case_writer case_writer_new(profile *p, const profile_segment *segment)
{
	case_writer made = {{.p = p}, p, .segment = segment};
	profile_labels meta = profile_labels_at(p, segment->meta);
	ARRAY_EACH (pair, meta) {
		const char *key = profile_string(p, pair->key);
		buffer body = {0};
		ENCODE(&body, MIN(strlen(key), SONDE_STRING_MAX));
		buffer_add(&body, key, MIN(strlen(key), SONDE_STRING_MAX));
		buffer_add_text(&body, profile_string(p, pair->value));
		encoder_record(&made.e, SECTION_STRINGS, SONDE_RECORD_META, &body);
	}
	return made;
}

static void add_pair(case_writer *w, buffer *pairs, size_t *count, profile_label pair)
{
	if (*count < SONDE_LABELS_MAX) {
		ENCODE(pairs, encoder_string(&w->e, pair.key));
		ENCODE(pairs, encoder_string(&w->e, pair.value));
		++*count;
	}
}

/* Without those that the reader adds: the segment's, the endpoint, and the one with the key `implied`. */
static uint64_t local_labels(
	case_writer *w, labels_id labels, const profile_span *span, string_id endpoint, const char *implied)
{
	const profile *p = w->p;
	buffer pairs = {0}, body = {0};
	size_t count = 0;
	profile_labels own = profile_labels_at(p, labels), base = profile_labels_at(p, w->segment->labels);
	ARRAY_EACH (pair, own) {
		const char *key = profile_string(p, pair->key);
		if (!profile_has_label(p, w->segment->labels, *pair) && strcmp(key, implied) != 0 &&
			!(endpoint && strcmp(key, "endpoint") == 0)) {
			add_pair(w, &pairs, &count, *pair);
		}
	}
	ARRAY_EACH (pair, base) {
		if (!profile_label_value(p, labels, profile_string(p, pair->key))) {
			add_pair(w, &pairs, &count, (profile_label){.key = pair->key});
		}
	}
	ENCODE(&body, (span->has_trace ? SONDE_LABELS_HAS_TRACE : 0U) | (span->has_span ? SONDE_LABELS_HAS_SPAN : 0U));
	buffer_add(&body, span->trace_id, span->has_trace ? SONDE_TRACE_ID_SIZE : 0);
	buffer_add(&body, span->span_id, span->has_span ? SONDE_SPAN_ID_SIZE : 0);
	ENCODE(&body, count);
	buffer_add(&body, pairs.data, pairs.length);
	buffer_free(&pairs);
	size_t known = w->label_records.entries.count;
	uint32_t id = intern_add(&w->label_records, body.data, body.length);
	if (id == known) {
		encoder_record(&w->e, SECTION_OTHERS, SONDE_RECORD_LABELS, &body);
	}
	buffer_free(&body);
	return (uint64_t) id + 1;
}

static uint64_t local_time(const case_writer *w, int64_t time)
{
	return encoder_offset(time - w->segment->start);
}

static void write_values(case_writer *w, const profile_sample *sample, string_id variety)
{
	buffer *to = &w->samples;
	const int64_t *values = sample->values;
	if (kind_is_in(sample->kind, TIME_KINDS)) {
		ENCODE(to, encoder_duration(values[0]));
	} else if (sample->kind == SONDE_SAMPLE_OPERATION) {
		ENCODE(to, encoder_amount(values[0]), encoder_duration(values[1]), encoder_amount(sample->errors),
			encoder_offset(sample->length - values[1]));
	} else if (kind_is_in(sample->kind, IO_KINDS)) {
		ENCODE(to, encoder_amount(values[0]), encoder_duration(values[1]), encoder_amount(sample->calls),
			strcmp(profile_string(w->p, variety), "file") == 0 ? SONDE_IO_FILE : SONDE_IO_SOCKET);
	} else {
		ENCODE(to, encoder_amount(values[0]),
			sample->kind == SONDE_SAMPLE_EXCEPTION ? encoder_string(&w->e, variety) : encoder_amount(values[1]));
	}
}

void case_write_sample(case_writer *to, const profile_sample *sample)
{
	const char *implied = sample->kind == SONDE_SAMPLE_EXCEPTION ? "exception"
		: sample->kind == SONDE_SAMPLE_OPERATION                 ? LABEL_OPERATION_KIND
		: kind_is_in(sample->kind, IO_KINDS)                     ? LABEL_IO_KIND
																 : "";
	uint64_t labels = local_labels(to, sample->labels, sample->span, sample->request->endpoint, implied);
	bool first = !to->samples.length, relabels = labels != to->sample_labels;
	if (first) {
		ENCODE(&to->samples, sample->thread);
	}
	buffer_add_byte(&to->samples,
		(int) sample->kind | (first ? SONDE_SAMPLE_NEW_REQUEST : 0) | (relabels ? SONDE_SAMPLE_NEW_LABELS : 0) |
			(sample->filler ? SONDE_SAMPLE_FILLER : 0) | (sample->operation ? SONDE_SAMPLE_IN_OPERATION : 0));
	encoder_numbers(&to->samples, &sample->request_id, first);
	encoder_numbers(&to->samples, &labels, relabels);
	int64_t time = (sample->time - to->segment->start) / NS_PER_US;
	ENCODE(&to->samples, encoder_offset((time - to->sample_time) * NS_PER_US), encoder_stack(&to->e, sample->stack));
	encoder_numbers(&to->samples, &(uint64_t){encoder_operation(&to->e, sample->operation)}, sample->operation != 0);
	write_values(to, sample, profile_label_value(to->p, sample->labels, implied));
	to->sample_time = time;
	to->sample_labels = labels;
}

void case_write_request(case_writer *to, const profile_request *request)
{
	buffer body = {0};
	ENCODE(&body, request->thread, request->id, request->kind, cases_flags(request), local_time(to, request->start),
		encoder_duration(request->duration), encoder_duration(request->response_duration),
		encoder_duration(request->cpu), encoder_amount(request->peak_memory), request->status,
		encoder_string(&to->e, request->endpoint));
	ENCODE(&body, local_labels(to, request->labels, &request->span, request->endpoint, ""));
	encoder_record(&to->e, SECTION_DATA, SONDE_RECORD_REQUEST, &body);
}

void case_write_event(case_writer *to, const profile_event *event)
{
	buffer body = {0};
	ENCODE(&body, (uint64_t) event->kind, event->thread, event->request_id, local_time(to, event->start),
		encoder_duration(event->duration), encoder_amount(event->count), encoder_stack(&to->e, event->stack));
	ENCODE(&body, encoder_string(&to->e, event->text),
		event->kind == SONDE_EVENT_IDLE ? encoder_duration(event->value) : (uint64_t) event->value);
	encoder_record(&to->e, SECTION_DATA, SONDE_RECORD_EVENT, &body);
}

/* The fields that both records begin with. Empty entries are the reader's own. */
static buffer write_moment(case_writer *w, unsigned kind, const profile_heap *heap)
{
	if (heap->request) {
		case_write_request(w, heap->request);
	}
	size_t count = 0;
	ARRAY_EACH (entry, *heap) {
		count += entry->bytes || entry->blocks;
	}
	buffer body = {0};
	ENCODE(&body, kind, heap->thread, heap->request_id, local_time(w, heap->time), encoder_amount(heap->used),
		encoder_amount(heap->limit), encoder_amount(heap->requests_finished), count);
	ARRAY_EACH (entry, *heap) {
		if (entry->bytes || entry->blocks) {
			ENCODE(
				&body, encoder_stack(&w->e, entry->stack), encoder_amount(entry->bytes), encoder_amount(entry->blocks));
		}
	}
	return body;
}

void case_write_heap(case_writer *to, const profile_heap *heap)
{
	buffer body = write_moment(to, heap->kind, heap);
	ARRAY_EACH (entry, *heap) {
		if (entry->bytes || entry->blocks) {
			string_id endpoint = profile_label_value(to->p, entry->labels, "endpoint");
			ENCODE(&body, entry->labels == heap->labels ? 0 : 1 + encoder_string(&to->e, endpoint));
		}
	}
	encoder_record(&to->e, SECTION_DATA, SONDE_RECORD_HEAP, &body);
}

void case_write_retention(case_writer *to, const profile_retention *retention)
{
	encoder *e = &to->e;
	buffer body = write_moment(to, retention->cause, &retention->heap);
	ENCODE(&body, encoder_string(e, retention->failure), encoder_duration(retention->pause),
		encoder_duration(retention->duration), encoder_amount(retention->outside + 1), retention->sharings.count);
	ARRAY_EACH (each, retention->sharings) {
		ENCODE(&body, encoder_stack(e, each->path));
		ENCODE(&body, encoder_stack(e, each->other), encoder_amount(each->values), encoder_amount(each->references));
	}
	ENCODE(&body, retention->origins.count);
	ARRAY_EACH (each, retention->origins) {
		ENCODE(&body, encoder_stack(e, each->path));
		ENCODE(&body, encoder_stack(e, each->stack));
		ENCODE(&body, encoder_string(e, each->endpoint), encoder_amount(each->bytes));
	}
	encoder_record(e, SECTION_DATA, SONDE_RECORD_RETENTION, &body);
}

size_t case_writer_size(const case_writer *of)
{
	return encoder_size(&of->e) + of->samples.length;
}

buffer case_writer_finish(case_writer *of)
{
	if (of->samples.length) {
		encoder_record(&of->e, SECTION_DATA, SONDE_RECORD_SAMPLES, &of->samples);
	}
	intern_free(&of->label_records);
	return encoder_finish(&of->e);
}

case_row case_row_of(profile *p, case_role role, const profile_request *request)
{
	case_row row = {.role = role, .segment = *request->segment, .request = *request};
	row.request.labels = profile_add_host(p, request->labels, request->segment);
	row.request.segment = NULL;
	return row;
}
