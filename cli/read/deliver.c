/* The second pass over a process: decodes its data, filters it, and calls the visitor. */
#include "read/admit.h"

static void read_request(reading *r, cursor *body)
{
	cursor_number(body);
	const known_request *known = reading_known(r, cursor_number(body));
	if (!known || known->request.segment != r->segment || known->position != r->position ||
		(r->stored && r->stored->role == STORED_SNAPSHOT)) {
		return;
	}
	const profile_request *request = &known->request;
	int64_t end = request->start + request->duration;
	r->latest_time = MAX(r->latest_time, end);
	/* Blocks include only those that have finished. */
	if (!(request->finished && admit_is_left_to_history(r, request->start)) &&
		admit_by_filters(r, request->start, end, request) && selection_labels_of_request(&r->selection, request)) {
		r->segment->used = true;
		admit_span(r, request->start, end);
		if (r->visitor->request) {
			r->visitor->request(r->visitor->context, request);
		}
	}
}

static void read_event(reading *r, cursor *body)
{
	dictionary *d = &r->dictionary;
	uint64_t kind = cursor_number(body);
	if (kind > SONDE_EVENT_THREAD_STOP) {
		return;
	}
	profile_event event = {.segment = r->segment, .kind = (int) kind, .thread = cursor_number(body)};
	event.request_id = cursor_number(body);
	event.start = r->segment->start + cursor_offset(body);
	event.duration = cursor_duration(body);
	event.count = cursor_amount(body);
	uint32_t stack = DICTIONARY_REFERENCE(body, d->stacks), text = DICTIONARY_REFERENCE(body, d->strings);
	/* The size of a refused allocation is whatever the program asked for. */
	uint64_t value = kind == SONDE_EVENT_IDLE ? (uint64_t) cursor_duration(body) : cursor_number(body);
	event.value = value < INT64_MAX ? (int64_t) value : INT64_MAX;
	event.request = reading_request(r, event.request_id);
	event.labels = reading_labels(r, event.request);
	if (body->bad || !admit_time(r, event.start, event.start + event.duration, event.request) ||
		!selection_labels(&r->selection, event.labels, r->segment)) {
		return;
	}
	admit_span(r, event.start, event.start + event.duration);
	if (r->visitor->event) {
		event.stack = stack ? dictionary_stack(d, stack) : 0;
		event.text = dictionary_string(d, text);
		r->visitor->event(r->visitor->context, &event);
	}
}

/* A counter has no time of its own, so it goes by the data before it. */
static void read_counter(reading *r, cursor *body)
{
	string_id name = reading_string(r, body);
	int64_t increase = cursor_amount(body);
	if (!body->bad && selection_has_time(&r->selection, r->latest_time, r->latest_time) &&
		!admit_is_left_to_history(r, r->latest_time)) {
		admit_counter(r, name, increase, r->latest_time);
	}
}

void deliver_record(reading *r, uint64_t kind, cursor *body)
{
	if (kind < SONDE_RECORD_SAMPLES || kind == SONDE_RECORD_OPERATION) {
		dictionary_define(&r->dictionary, kind, body);
		return;
	}
	switch (r->in_range ? kind : 0) {
		case SONDE_RECORD_SAMPLES:
			samples_deliver(r, body);
			break;
		case SONDE_RECORD_REQUEST:
			read_request(r, body);
			break;
		case SONDE_RECORD_EVENT:
			read_event(r, body);
			break;
		case SONDE_RECORD_HEAP:
			snapshots_deliver_heap(r, body);
			break;
		case SONDE_RECORD_RETENTION:
			snapshots_deliver_retention(r, body);
			break;
		case SONDE_RECORD_COUNTER:
			read_counter(r, body);
			break;
		default:
			break;
	}
}
