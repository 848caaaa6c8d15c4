/* What the reader derives for each thread: waits, and the snapshots that stand for `heap`, `heap-peak` and
 * `retained`. */
#include "read/admit.h"

static thread_state *state_of(reading *r, uint64_t thread)
{
	uint64_t *place = map_at(&r->thread_places, thread);
	if (!*place) {
		*place = r->threads.count + 1;
	}
	return ARRAY_AT(r->threads, *place - 1);
}

static void end_wait(reading *r, profile_event *wait)
{
	if (wait->count) {
		r->visitor->event(r->visitor->context, wait);
		wait->count = 0;
	}
}

void threads_note_sleep(reading *r, const profile_sample *sample)
{
	if (!sample_is_certain(sample)) {
		return;
	}
	profile_event *wait = &state_of(r, sample->thread)->wait;
	int64_t duration = sample->values[0], end = wait->start + wait->duration;
	/* Ticks have jitter, so a gap of under half a sample is no sign that the thread ran. */
	if (wait->count && wait->stack == sample->stack && wait->request_id == sample->request_id && sample->time >= end &&
		sample->time - duration <= end + duration / 2) {
		wait->duration = sample->time - wait->start;
		wait->value += duration;
		wait->count++;
		return;
	}
	int64_t start = sample->time - duration;
	if (wait->count && start < end && sample->time >= end) {
		start = end;
	}
	end_wait(r, wait);
	*wait = (profile_event){
		.segment = sample->segment,
		.request = sample->request,
		.request_id = sample->request_id,
		.thread = sample->thread,
		.kind = EVENT_WAIT,
		.start = start,
		.duration = sample->time - start,
		.count = 1,
		.value = duration,
		.stack = sample->stack,
		.text = profile_function_at(r->profile, profile_stack_leaf(r->profile, sample->stack)->function)->name,
		.labels = sample->labels,
	};
}

void threads_note_heap(reading *r, const profile_heap *heap)
{
	thread_state *state = state_of(r, heap->thread);
	kept_heap *kept = heap->kind == SONDE_HEAP_LIVE ? &state->last
		: heap->kind == SONDE_HEAP_RETAINED         ? &state->retained
													: &state->peak;
	if (kept->heap.segment && (kept == &state->peak ? heap->used < kept->heap.used : heap->time < kept->heap.time)) {
		return;
	}
	kept->heap = *heap;
	kept->entries.count = 0;
	for (size_t i = 0; i < heap->count; i++) {
		ARRAY_PUSH(kept->entries, heap->items[i]);
	}
}

void threads_add_emptied(reading *r, uint64_t thread)
{
	const kept_heap *last = &state_of(r, thread)->last;
	map present = {0};
	*map_at(&present, last->heap.labels) = true;
	ARRAY_EACH (entry, r->heap_entries) {
		*map_at(&present, entry->labels) = true;
	}
	ARRAY_EACH (entry, last->entries) {
		if (entry->bytes && !(*map_at(&present, entry->labels))++) {
			ARRAY_PUSH(r->heap_entries, (profile_heap_entry){entry->stack, .labels = entry->labels});
		}
	}
	map_free(&present);
}

static void deliver_heap(reading *r, kept_heap *kept, unsigned kind)
{
	static const profile_span no_span;
	profile_sample sample = {
		.segment = kept->heap.segment,
		.request = kept->heap.request,
		.request_id = kept->heap.request_id,
		.thread = kept->heap.thread,
		.kind = kind,
		.time = kept->heap.time,
		.span = &no_span,
	};
	for (size_t i = 0; i < kept->entries.count && r->process_end >= r->selection.filter.alive_since; i++) {
		sample.stack = kept->entries.items[i].stack;
		sample.labels = kept->entries.items[i].labels;
		sample.values[0] = kept->entries.items[i].bytes;
		sample.values[1] = kept->entries.items[i].blocks;
		if (sample.values[0]) {
			admit_sample(r, &sample);
		}
	}
	ARRAY_FREE(kept->entries);
}

void threads_finish(reading *r)
{
	for (size_t i = 0; i < r->threads.count; i++) {
		thread_state *state = &r->threads.items[i];
		end_wait(r, &state->wait);
		deliver_heap(r, &state->last, SONDE_SAMPLE_HEAP);
		deliver_heap(r, &state->peak, SONDE_SAMPLE_HEAP_PEAK);
		deliver_heap(r, &state->retained, SONDE_SAMPLE_RETAINED);
	}
	ARRAY_FREE(r->threads);
	map_free(&r->thread_places);
}
