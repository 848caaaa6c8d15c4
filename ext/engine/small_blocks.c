#include "small_blocks.h"

#include <unistd.h>

#define SIZE_OF_BIN(number, size, elements, pages, x, y) size,

static const uint16_t sizes[] = {ZEND_MM_BINS_INFO(SIZE_OF_BIN, x, y)};

struct sonde_small_blocks sonde_small_blocks;

size_t sonde_block_footprint(size_t size)
{
	for (size_t bin = 0; size <= ZEND_MM_MAX_SMALL_SIZE && bin < SONDE_COUNT(sizes); bin++) {
		if (size <= sizes[bin]) {
			return sizes[bin];
		}
	}
	/* A huge block is mapped alone, in the kernel's pages, which on arm64 may be larger than the allocator's. */
	size_t page = size > ZEND_MM_MAX_LARGE_SIZE ? (size_t) getpagesize() : ZEND_MM_PAGE_SIZE;
	return ZEND_MM_ALIGNED_SIZE_EX(size, page);
}

/* Two blocks go through the real allocator, which must do to the heap exactly what we would, and nothing more. */
static bool behaves_as_expected(sonde_heap_head *heap, size_t size)
{
	size_t index = (size + 7) / 8, used = heap->used, words = sonde_small_blocks.bins[index].size / sizeof(void *);
	void **first = zend_mm_alloc((zend_mm_heap *) heap, size), **second = zend_mm_alloc((zend_mm_heap *) heap, size);
	bool expected = heap->used == used + 2 * words * sizeof(void *) && heap->used == zend_memory_usage(false) &&
		heap->peak == zend_memory_peak_usage(false);

	memset(first, 0, size);
	zend_mm_free((zend_mm_heap *) heap, second);
	zend_mm_free((zend_mm_heap *) heap, first);
	return expected && heap->free_lists[sonde_small_blocks.bins[index].list] == first && first[0] == second &&
		first[words - 1] == NULL;
}

void sonde_small_blocks_check(void)
{
	sonde_heap_head *heap = (sonde_heap_head *) zend_mm_get_heap();

	if (!SONDE_HAS_PLAIN_FREE_LISTS || !is_zend_mm() || sonde_small_blocks.below) {
		return;
	}
	for (size_t index = 0, list = 0; index < SONDE_COUNT(sonde_small_blocks.bins); index++) {
		list += sizes[list] < 8 * index;
		sonde_small_blocks.bins[index].list = list;
		sonde_small_blocks.bins[index].size = sizes[list];
	}
	if (behaves_as_expected(heap, 56) && behaves_as_expected(heap, 320)) {
		sonde_small_blocks.below = ZEND_MM_MAX_SMALL_SIZE + 1;
	}
}
