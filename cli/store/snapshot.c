#include "store/snapshot.h"

#include <string.h>

snapshot snapshot_of(const profile_heap *heap, uint64_t number)
{
	bool outlives_request = heap->request && (heap->request->kind != SONDE_REQUEST_WEB || heap->request->in_worker);
	snapshot made = {*heap, outlives_request ? 0 : heap->request_id, number};
	made.heap.request = NULL;
	return made;
}

snapshot snapshot_copy(const snapshot *original)
{
	snapshot copy = *original;
	copy.heap.items = memory_resize(NULL, copy.heap.count, sizeof(*copy.heap.items));
	memory_move(copy.heap.items, 0, original->heap.items, copy.heap.count, sizeof(*copy.heap.items));
	return copy;
}

void snapshot_translate(snapshot *of, const profile_ids *ids)
{
	of->heap.labels = ids->labels[of->heap.labels];
	ARRAY_EACH (entry, of->heap) {
		entry->stack = ids->stacks[entry->stack];
		entry->labels = ids->labels[entry->labels];
	}
}

int snapshot_order(const void *left, const void *right)
{
	const snapshot *a = left, *b = right;
	int order = a->heap.thread != b->heap.thread ? COMPARE(a->heap.thread, b->heap.thread)
												 : COMPARE(a->heap.time, b->heap.time);
	return order ? order : COMPARE(a->number, b->number);
}

void snapshot_file_death(void *items, size_t *count, size_t size, void (*drop)(void *item))
{
	char *first = items, *last = first + (*count - 1) * size, *place = last;
	snapshot *added = memcpy(memory_alloc(1, size), last, size);
	while (place > first && ((const snapshot *) (place - size))->heap.time > added->heap.time) {
		place -= size;
	}
	memmove(place + size, place, (size_t) (last - place));
	memcpy(place, added, size);
	free(added);
	if (*count > HEAPS_DEATHS_MAX) {
		drop(first);
		memmove(first, first + size, --*count * size);
	}
}
