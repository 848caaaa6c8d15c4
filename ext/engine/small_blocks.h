/* The allocator's size classes and its fast path, for the heap hook.
 *
 * Before 8.4 the hook must wrap each call of the allocator in two stores, which with the allocator's general entry
 * doubles the cost of a small block. Taking the block from its free list here costs about what PHP's inlined path does.
 * From 8.4 the hook makes a tail call, and the lists carry integrity checks that stay the engine's business. */
#ifndef SONDE_SMALL_BLOCKS_H
#define SONDE_SMALL_BLOCKS_H

#include "compat.h"

/* How the engine's private heap structure begins. The lists follow directly only before 8.4. */
typedef struct {
	int is_custom;
	void *storage;
	size_t used;
	size_t peak;
	void **free_lists[30];
} sonde_heap_head;

/* Written at start-up. */
extern __attribute__((visibility("hidden"))) struct sonde_small_blocks {
	size_t below; /* the sizes served; 0 unless the allocator was seen to work this way */
	struct {
		uint16_t list;
		uint16_t size;
	} bins[ZEND_MM_MAX_SMALL_SIZE / 8 + 1];
} sonde_small_blocks;

/* What a block of this size takes from the heap, as memory_get_usage() and the limit count it. */
size_t sonde_block_footprint(size_t size);

/* Once, on an unhooked heap, before other PHP threads exist. Leaves the heap as it was. */
void sonde_small_blocks_check(void);

/* NULL if the allocator must be called. */
static zend_always_inline void *sonde_small_blocks_take(sonde_heap_head *heap, size_t size)
{
	if (!SONDE_HAS_PLAIN_FREE_LISTS || UNEXPECTED(size >= sonde_small_blocks.below)) {
		return NULL;
	}
	size_t index = (size + 7) / 8, list = sonde_small_blocks.bins[index].list;
	void **block = heap->free_lists[list];

	if (EXPECTED(block != NULL)) {
		heap->free_lists[list] = *block;
		heap->used += sonde_small_blocks.bins[index].size;
		if (UNEXPECTED(heap->used > heap->peak)) {
			heap->peak = heap->used;
		}
	}
	return block;
}

#endif
