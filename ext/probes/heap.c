#include "heap.h"
#include "engine/heap_hook.h"
#include "settings/settings.h"

#include "php_globals.h"

typedef struct sonde_heap_state {
	bool watching;
	bool summed_up; /* the request's last snapshot has been asked for */
	bool is_script;
	bool died; /* at the memory limit */
	double least_weight;
	uint32_t count;
	uint32_t slots_used;
	uint16_t free_slot; /* links hold a slot plus one */
	uint16_t buckets[2 * SONDE_HEAP_SLOTS];
	struct sonde_live_block {
		const void *block;
		float weight;
		uint16_t next;
	} slots[SONDE_HEAP_SLOTS];
	uint8_t filter[SONDE_FILTER_SIZE];
} sonde_heap_state;

const sonde_state_layout sonde_heap_layout = {SONDE_STATE_AT(heap)};

sonde_heap_message sonde_heap_moment(sonde_thread *thread)
{
	return (sonde_heap_message){sonde_thread_stamp(thread), zend_memory_usage(false), SONDE_MAX(PG(memory_limit), 0)};
}

static bool put_mark(sonde_thread *thread, sonde_heap_mark mark, bool reserved)
{
	sonde_channel *channel = sonde_own_channel(thread);
	sonde_heap_message message = sonde_heap_moment(thread);

	if (reserved) {
		sonde_channel_put_reserved(channel, SONDE_OP_HEAP_MARK, mark, sizeof(message), &message);
	}
	return sonde_channel_commit(channel,
		reserved || sonde_channel_put(channel, SONDE_OP_HEAP_MARK, mark, &message, sizeof(message), SONDE_NO_TEXT),
		SONDE_DROPPED_EVENTS);
}

/* The last snapshot shows the heap before PHP's shutdown destroys the globals, which may hold the leak. */
static void sum_up(sonde_thread *thread)
{
	if (!thread->heap->summed_up) {
		thread->heap->summed_up = true;
		put_mark(thread, thread->heap->is_script ? SONDE_MARK_NOW : SONDE_MARK_IF_DUE, true);
	}
}

static void notice_shutdown(sonde_thread *thread)
{
	if (UNEXPECTED(EG(flags) & EG_FLAGS_IN_SHUTDOWN)) {
		sum_up(thread);
	}
}

static uint16_t *find(sonde_heap_state *heap, const void *block)
{
	uint16_t *link = &heap->buckets[(sonde_mix(0, (uintptr_t) block) >> 40) % SONDE_COUNT(heap->buckets)];

	while (*link && heap->slots[*link - 1].block != block) {
		link = &heap->slots[*link - 1].next;
	}
	return link;
}

static uint32_t take_out(sonde_heap_state *heap, uint16_t *link)
{
	uint32_t slot = *link - 1;
	struct sonde_live_block *entry = &heap->slots[slot];
	uint8_t *sharers = &heap->filter[sonde_filter_index(entry->block)];

	/* A count that overflowed stays, at the cost of needless look-ups. */
	*sharers -= *sharers < UINT8_MAX;
	*link = entry->next;
	*entry = (struct sonde_live_block){.next = heap->free_slot};
	heap->free_slot = slot + 1;
	heap->count--;
	return slot;
}

/* A block lighter than the least weight is kept with a chance in proportion, and then stands for that weight. */
static bool survives(sonde_thread *thread, double *weight)
{
	double least = thread->heap->least_weight;

	if (*weight >= least) {
		return true;
	}
	bool kept = sonde_random_unit(&thread->random) * least <= *weight;
	*weight = least;
	return kept;
}

static void thin(sonde_thread *thread)
{
	sonde_heap_state *heap = thread->heap;
	sonde_channel *channel = sonde_own_channel(thread);

	while (heap->count > SONDE_HEAP_SLOTS / 4 * 3) {
		double lightest = HUGE_VAL;
		for (uint32_t slot = 0; slot < heap->slots_used; slot++) {
			lightest = heap->slots[slot].block ? SONDE_MIN(lightest, heap->slots[slot].weight) : lightest;
		}
		heap->least_weight = 2 * SONDE_MAX(SONDE_MAX(lightest, heap->least_weight), 1);

		for (uint32_t slot = 0; slot < heap->slots_used; slot++) {
			struct sonde_live_block *entry = &heap->slots[slot];
			double weight = entry->weight;
			if (entry->block && survives(thread, &weight)) {
				entry->weight = (float) weight;
			} else if (entry->block) {
				sonde_channel_put_reserved(
					channel, SONDE_OP_HEAP_FORGET, take_out(heap, find(heap, entry->block)), 0, NULL);
			}
		}
	}
	sonde_channel_put_reserved(channel, SONDE_OP_HEAP_THIN, 0, sizeof(heap->least_weight), &heap->least_weight);
}

uint32_t sonde_heap_admit(sonde_thread *thread, const void *block, double *weight)
{
	sonde_heap_state *heap = thread->heap;

	if (!heap->watching) {
		return SONDE_NO_HEAP_SLOT;
	}
	notice_shutdown(thread);
	/* Its last owner may have freed it unseen. */
	sonde_heap_untrack(thread, block);
	if (heap->count == SONDE_HEAP_SLOTS) {
		thin(thread);
	} else if (heap->count < SONDE_HEAP_SLOTS / 4) {
		heap->least_weight = 0;
	}
	if (!survives(thread, weight)) {
		return SONDE_NO_HEAP_SLOT;
	}
	return heap->free_slot ? heap->free_slot - 1U : heap->slots_used;
}

void sonde_heap_pass_filter(sonde_thread *thread, const void *block)
{
	uint8_t *sharers = &thread->heap->filter[sonde_filter_index(block)];

	*sharers += *sharers < UINT8_MAX;
}

uint32_t sonde_heap_slot_of(sonde_thread *thread, const void *block)
{
	uint16_t link = thread->heap->filter[sonde_filter_index(block)] ? *find(thread->heap, block) : 0;

	return link ? link - 1U : SONDE_NO_HEAP_SLOT;
}

void sonde_heap_track(sonde_thread *thread, uint32_t slot, const void *block, double weight)
{
	sonde_heap_state *heap = thread->heap;

	if (slot == heap->slots_used) {
		heap->slots_used++;
	} else {
		heap->free_slot = heap->slots[slot].next;
	}
	heap->slots[slot] = (struct sonde_live_block){block, (float) weight, 0};
	*find(heap, block) = slot + 1;
	sonde_heap_pass_filter(thread, block);
	heap->count++;
}

void sonde_heap_untrack(sonde_thread *thread, const void *block)
{
	uint16_t *link = find(thread->heap, block);

	if (*link) {
		sonde_channel *channel = sonde_own_channel(thread);
		notice_shutdown(thread);
		sonde_channel_put_reserved(
			channel, SONDE_OP_HEAP_FREE, take_out(thread->heap, link), zend_memory_usage(false) >> 10, NULL);
		sonde_channel_commit(channel, true, SONDE_DROPPED_SAMPLES);
	}
}

void sonde_heap_begin(sonde_thread *thread, bool is_script)
{
	sonde_heap_state *heap = thread->heap;

	heap->watching = (sonde_settings.probes & SONDE_PROBE_HEAP) && put_mark(thread, SONDE_MARK_BEGIN, false);
	heap->summed_up = false;
	heap->is_script = is_script;
	heap->least_weight = 0;
}

const uint8_t *sonde_heap_filter(const sonde_thread *thread)
{
	return thread->heap->filter;
}

void sonde_heap_end(sonde_thread *thread)
{
	sonde_heap_state *heap = thread->heap;
	sonde_channel *channel = sonde_own_channel(thread);

	if (!heap->watching) {
		return;
	}
	sum_up(thread);
	for (uint32_t slot = 0; slot < heap->slots_used; slot++) {
		const void *block = heap->slots[slot].block;
		if (block) {
			take_out(heap, find(heap, block));
			heap->filter[sonde_filter_index(block)] = 0;
		}
	}
	heap->slots_used = heap->free_slot = 0;
	heap->watching = false;
	sonde_channel_put_reserved(channel, SONDE_OP_HEAP_END, 0, 0, NULL);
	sonde_channel_commit(channel, true, SONDE_DROPPED_SAMPLES);
}

void sonde_heap_mark_now(sonde_thread *thread, sonde_heap_mark mark)
{
	if (thread->heap->watching) {
		put_mark(thread, mark, false);
	}
}

void sonde_heap_at_limit(sonde_thread *thread)
{
	thread->heap->died = true;
	if (sonde_settings.probes & SONDE_PROBE_HEAP) {
		put_mark(thread, SONDE_MARK_LIMIT, thread->heap->watching);
		/* The allocator may now jump out with the hook off, so later frees would go unseen. */
		thread->heap->is_script = true;
		sonde_heap_end(thread);
	}
}

bool sonde_heap_take_limit_hit(sonde_thread *thread)
{
	bool died = thread->heap->died;

	thread->heap->died = false;
	return died;
}
