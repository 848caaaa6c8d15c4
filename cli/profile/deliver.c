/* The second pass over a process: decodes its data, filters it, and calls the visitor. */
#include "profile/reading.h"

static const known_request *find_known(const reading *r, uint64_t id)
{
	uint64_t place = map_get(&r->request_places, id);
	return place ? &r->requests.items[place - 1] : NULL;
}

static const profile_request *find_request(const reading *r, uint64_t id)
{
	const known_request *known = find_known(r, id);
	return known ? &known->request : NULL;
}

static labels_id labels_of(const reading *r, const profile_request *request)
{
	return request ? request->labels : r->segment->labels;
}

static bool passes(reading *r, int64_t start, int64_t end, const profile_request *request)
{
	r->latest_time = end > r->latest_time ? end : r->latest_time;
	return selection_time(&r->selection, start, end) && selection_request(&r->selection, request);
}

/* Widens the summary's time span, within the filter's. */
static void note_span(reading *r, int64_t start, int64_t end)
{
	profile_summary *summary = &r->profile->summary;
	const filter *only = &r->selection.filter;
	start = only->since && start < only->since ? only->since : start;
	end = only->until && end > only->until ? only->until : end;
	bool first = !summary->first_time && !summary->last_time;
	summary->first_time = first || start < summary->first_time ? start : summary->first_time;
	summary->last_time = first || end > summary->last_time ? end : summary->last_time;
	r->has_data = true;
}

bool deliver_sample(reading *r, const profile_sample *sample)
{
	profile_summary *summary = &r->profile->summary;
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		if (summary->totals[type] > INT64_MAX - sample->values[type]) {
			return false;
		}
	}
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		summary->totals[type] += sample->values[type];
		summary->samples[type] += sample->values[type] && !sample->filler;
	}
	note_span(r, sample->time - (sample->filler ? 0 : sample->values[TYPE_WALL]), sample->time);
	if (r->visitor->sample) {
		r->visitor->sample(r->visitor->context, sample);
	}
	if (sample->kind == SAMPLE_SLEEP && r->visitor->waits && r->visitor->event) {
		threads_note_sleep(r, sample);
	}
	return true;
}

/* Returns the exception's class, if the sample is one. */
static uint32_t read_values(reading *r, cursor *body, profile_sample *sample)
{
	int64_t *values = memset(sample->values, 0, sizeof(sample->values));
	switch (sample->kind) {
		case SAMPLE_ALLOC:
			values[TYPE_ALLOC] = cursor_amount(body);
			values[TYPE_ALLOC_COUNT] = cursor_amount(body);
			return 0;
		case SAMPLE_EXCEPTION:
			values[TYPE_EXCEPTIONS] = cursor_amount(body);
			return DICTIONARY_REFERENCE(body, r->dictionary.strings);
		default:
			values[TYPE_WALL] = values[sample->kind == SAMPLE_CPU ? TYPE_CPU : TYPE_WAIT] = cursor_duration(body);
			return 0;
	}
}

static void read_samples(reading *r, cursor *body)
{
	dictionary *d = &r->dictionary;
	profile_sample sample = {.segment = r->segment, .thread = cursor_number(body)};
	uint32_t labels = 0;
	int64_t offset = 0;
	while (cursor_left(body)) {
		uint8_t tag = *body->at++;
		if ((tag & SONDE_SAMPLE_KIND_MASK) > SONDE_SAMPLE_EXCEPTION) {
			return; /* Its length is unknown, so the rest of the record goes with it. */
		}
		sample.kind = (profile_sample_kind) (tag & SONDE_SAMPLE_KIND_MASK);
		sample.filler = tag & SONDE_SAMPLE_FILLER;
		if (tag & SONDE_SAMPLE_NEW_REQUEST) {
			sample.request_id = cursor_number(body);
			sample.request = find_request(r, sample.request_id);
		}
		if (tag & SONDE_SAMPLE_NEW_LABELS) {
			labels = DICTIONARY_REFERENCE(body, d->labels);
		}
		offset += cursor_offset(body);
		uint32_t stack = DICTIONARY_REFERENCE(body, d->stacks);
		uint32_t exception = read_values(r, body, &sample);
		if (body->bad || llabs(offset) > CURSOR_MICROSECONDS_MAX * NS_PER_US) {
			cursor_fail(body);
			return;
		}

		sample.time = r->segment->start + offset;
		if (!passes(r, sample.time, sample.time, sample.request)) {
			continue;
		}
		sample.labels = dictionary_labels(d, labels, r->segment->labels, sample.request ? sample.request->endpoint : 0);
		sample.exception = exception ? dictionary_string(d, exception) : 0;
		if (sample.exception) {
			profile_label label = {r->exception_key, sample.exception};
			sample.labels = profile_add_labels(r->profile, sample.labels, &label, 1);
		}
		if (!selection_labels(&r->selection, sample.labels)) {
			continue;
		}
		sample.span = &d->labels.items[labels].span;
		sample.stack = selection_stack(&r->selection, dictionary_stack(d, stack));
		if (sample.stack && !deliver_sample(r, &sample)) {
			cursor_fail(body);
		}
	}
}

static void read_request(reading *r, cursor *body)
{
	cursor_number(body);
	const known_request *known = find_known(r, cursor_number(body));
	if (!known || known->request.segment != r->segment || known->position != r->position) {
		return;
	}
	const profile_request *request = &known->request;
	int64_t end = request->start + request->duration;
	if (passes(r, request->start, end, request) && selection_labels(&r->selection, request->labels)) {
		r->profile->summary.requests++;
		note_span(r, request->start, end);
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
	event.request = find_request(r, event.request_id);
	event.labels = labels_of(r, event.request);
	if (body->bad || !passes(r, event.start, event.start + event.duration, event.request) ||
		!selection_labels(&r->selection, event.labels)) {
		return;
	}
	r->profile->summary.events++;
	note_span(r, event.start, event.start + event.duration);
	if (r->visitor->event) {
		event.stack = stack ? dictionary_stack(d, stack) : 0;
		event.text = dictionary_string(d, text);
		r->visitor->event(r->visitor->context, &event);
	}
}

static void read_heap(reading *r, cursor *body)
{
	uint64_t kind = cursor_number(body);
	if (kind > SONDE_HEAP_LIMIT) {
		return;
	}
	profile_heap heap = {.segment = r->segment, .kind = (sonde_heap_kind) kind, .thread = cursor_number(body)};
	heap.request_id = cursor_number(body);
	heap.time = r->segment->start + cursor_offset(body);
	heap.used = cursor_amount(body);
	uint64_t limit = cursor_number(body);
	heap.limit = limit < CURSOR_AMOUNT_MAX ? (int64_t) limit : 0;
	heap.requests_finished = cursor_amount(body);
	uint64_t count = cursor_number(body);
	heap.request = find_request(r, heap.request_id);
	heap.labels = labels_of(r, heap.request);
	if (body->bad || !passes(r, heap.time, heap.time, heap.request) || !selection_labels(&r->selection, heap.labels)) {
		return;
	}

	r->heap_entries.count = 0;
	for (int64_t bytes = 0, blocks = 0; count; count--) {
		uint32_t stack = DICTIONARY_REFERENCE(body, r->dictionary.stacks);
		profile_heap_entry entry = {.bytes = cursor_amount(body)};
		entry.blocks = cursor_amount(body);
		bytes += entry.bytes;
		blocks += entry.blocks;
		/* Visitors add up a snapshot's entries. */
		if (body->bad || bytes > CURSOR_AMOUNT_MAX || blocks > CURSOR_AMOUNT_MAX) {
			cursor_fail(body);
			return;
		}
		entry.stack = selection_stack(&r->selection, dictionary_stack(&r->dictionary, stack));
		if (entry.stack) {
			ARRAY_PUSH(r->heap_entries, entry);
		}
	}
	heap.entries = r->heap_entries.items;
	heap.count = r->heap_entries.count;
	note_span(r, heap.time, heap.time);
	threads_note_heap(r, &heap);
	if (r->visitor->heap) {
		r->visitor->heap(r->visitor->context, &heap);
	}
}

/* A counter has no time of its own, so it goes by the data before it. */
static void read_counter(reading *r, cursor *body)
{
	string_id name = dictionary_string(&r->dictionary, DICTIONARY_REFERENCE(body, r->dictionary.strings));
	int64_t increase = cursor_amount(body);
	if (body->bad || !selection_has_time(&r->selection, r->latest_time, r->latest_time)) {
		return;
	}
	profile_summary *summary = &r->profile->summary;
	uint64_t *place = map_at(&r->counter_places, name);
	if (!*place) {
		ARRAY_PUSH(summary->counters, (profile_counter){name, 0});
		*place = summary->counters.count;
	}
	int64_t *total = &summary->counters.items[*place - 1].value;
	if (*total > INT64_MAX - increase) {
		cursor_fail(body);
		return;
	}
	*total += increase;
	if (r->visitor->counter) {
		r->visitor->counter(r->visitor->context, r->segment, name, increase);
	}
}

void deliver_record(reading *r, uint64_t kind, cursor *body)
{
	if (kind < SONDE_RECORD_SAMPLES) {
		dictionary_define(&r->dictionary, kind, body);
		return;
	}
	switch (r->in_range ? kind : 0) {
		case SONDE_RECORD_SAMPLES:
			read_samples(r, body);
			break;
		case SONDE_RECORD_REQUEST:
			read_request(r, body);
			break;
		case SONDE_RECORD_EVENT:
			read_event(r, body);
			break;
		case SONDE_RECORD_HEAP:
			read_heap(r, body);
			break;
		case SONDE_RECORD_COUNTER:
			read_counter(r, body);
			break;
		default:
			break;
	}
}
