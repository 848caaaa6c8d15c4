/* Decodes and delivers the records that show a heap at one moment: snapshots and retentions. */
#include "read/admit.h"

/* The fields that both begin with, after their kind. */
static profile_heap read_moment(reading *r, cursor *body, sonde_heap_kind kind)
{
	profile_heap heap = {.segment = r->segment, .kind = kind, .thread = cursor_number(body)};
	heap.request_id = cursor_number(body);
	heap.time = r->segment->start + cursor_offset(body);
	heap.used = cursor_amount(body);
	uint64_t limit = cursor_number(body);
	heap.limit = limit < CURSOR_AMOUNT_MAX ? (int64_t) limit : 0;
	heap.requests_finished = cursor_amount(body);
	heap.request = reading_request(r, heap.request_id);
	heap.labels = reading_labels(r, heap.request);
	return heap;
}

static stack_id read_stack(reading *r, cursor *body)
{
	return dictionary_stack(&r->dictionary, DICTIONARY_REFERENCE(body, r->dictionary.stacks));
}

/* Into `heap_entries`, unfiltered. */
static void read_entries(reading *r, cursor *body, labels_id labels)
{
	int64_t bytes = 0, blocks = 0;
	r->heap_entries.count = 0;
	for (uint64_t count = cursor_number(body); count && !body->bad; count--) {
		profile_heap_entry entry = {read_stack(r, body), .labels = labels};
		bytes += entry.bytes = cursor_amount(body);
		blocks += entry.blocks = cursor_amount(body);
		/* Visitors add up a snapshot's entries. */
		if (bytes > CURSOR_AMOUNT_MAX || blocks > CURSOR_AMOUNT_MAX) {
			cursor_fail(body);
		}
		ARRAY_PUSH(r->heap_entries, entry);
	}
}

static void read_endpoints(reading *r, cursor *body)
{
	ARRAY_EACH (entry, r->heap_entries) {
		uint64_t number = cursor_at_most(body, r->dictionary.strings.count);
		if (number) {
			profile_label label = {
				r->dictionary.endpoint_key, dictionary_string(&r->dictionary, (uint32_t) number - 1)};
			entry->labels = profile_add_labels(r->profile, entry->labels, &label, 1);
		}
	}
}

/* A snapshot passes a filter of labels if its own do, or those of an entry. */
static bool filter_entries(reading *r, profile_heap *heap)
{
	bool passes = selection_labels(&r->selection, heap->labels, r->segment);
	heap->items = r->heap_entries.items;
	ARRAY_EACH (entry, r->heap_entries) {
		if (selection_labels(&r->selection, entry->labels, r->segment)) {
			passes = true;
			heap->items[heap->count] = *entry;
			heap->items[heap->count].stack = selection_stack(&r->selection, entry->stack);
			heap->count += heap->items[heap->count].stack != 0;
		}
	}
	return passes;
}

static void deliver(reading *r, const profile_heap *heap)
{
	threads_note_heap(r, heap);
	if (r->visitor->heap) {
		r->visitor->heap(r->visitor->context, heap);
	}
}

void snapshots_deliver_heap(reading *r, cursor *body)
{
	uint64_t kind = cursor_number(body);
	if (kind > SONDE_HEAP_LIMIT) {
		return;
	}
	profile_heap heap = read_moment(r, body, (sonde_heap_kind) kind);
	if (body->bad || !admit_time(r, heap.time, heap.time, heap.request)) {
		return;
	}
	read_entries(r, body, heap.labels);
	if (cursor_left(body)) {
		read_endpoints(r, body);
	}
	if (kind == SONDE_HEAP_LIVE) {
		threads_add_emptied(r, heap.thread);
	}
	if (!body->bad && filter_entries(r, &heap)) {
		admit_span(r, heap.time, heap.time);
		deliver(r, &heap);
	}
}

static void read_details(reading *r, cursor *body, profile_retention *to)
{
	to->failure = reading_string(r, body);
	to->pause = cursor_duration(body);
	to->duration = cursor_duration(body);
	to->outside = cursor_amount(body) - 1;
	for (uint64_t count = cursor_number(body); count && !body->bad; count--) {
		profile_sharing sharing = {.path = read_stack(r, body)};
		sharing.other = read_stack(r, body);
		sharing.values = cursor_amount(body);
		sharing.references = cursor_amount(body);
		ARRAY_PUSH(to->sharings, sharing);
	}
	for (uint64_t count = cursor_number(body); count && !body->bad; count--) {
		profile_origin origin = {.path = read_stack(r, body)};
		origin.stack = read_stack(r, body);
		origin.endpoint = reading_string(r, body);
		origin.bytes = cursor_amount(body);
		ARRAY_PUSH(to->origins, origin);
	}
}

void snapshots_deliver_retention(reading *r, cursor *body)
{
	uint64_t cause = cursor_number(body);
	profile_retention retention = {read_moment(r, body, SONDE_HEAP_RETAINED),
		.cause = cause <= SONDE_CAUSE_CALL ? (sonde_retention_cause) cause : SONDE_CAUSE_CALL};
	profile_heap *heap = &retention.heap;
	if (body->bad || !admit_time(r, heap->time, heap->time, heap->request)) {
		return;
	}
	read_entries(r, body, heap->labels);
	read_details(r, body, &retention);
	retention.outside = r->selection.filter.focus.count ? -1 : retention.outside; /* it has no step to match */
	if (!body->bad && filter_entries(r, heap)) {
		admit_span(r, heap->time, heap->time);
		r->segment->used = true;
		if (!retention.failure) {
			deliver(r, heap);
		}
		if (r->visitor->retention) {
			r->visitor->retention(r->visitor->context, &retention);
		}
	}
	ARRAY_FREE(retention.sharings);
	ARRAY_FREE(retention.origins);
}
