/* The allocator's structures are private, and distributions add fields to them. So each place is found by allocating a
 * block and looking for its trace, and the map is believed only if it adds up to what the allocator says is in use. */
#include "heap_map.h"
#include "engine/small_blocks.h"
#include "recording/confinement.h"
#include "recording/room.h"

#define HEAP_OFFSET 64 /* in its first chunk */
#define HEAP_WORDS_MAX 128
#define PROBE_PAGES 37
/* The allocator counts a small block before it finds that the limit leaves no room for it. */
#define MISCOUNT_MAX (4 * ZEND_MM_MAX_SMALL_SIZE)
#define NOTE_GRAIN 32
#define MARKS_PER_REGION (ZEND_MM_CHUNK_SIZE / ZEND_MM_ALIGNMENT)

/* An entry of a chunk's map of pages. */
#define SMALL_RUN 0x80000000U
#define LARGE_RUN 0x40000000U
#define BIN_OF(entry) ((entry) &0x1f)
#define PAGES_OF(entry) ((entry) &0x3ff)

#define BIN_ROW(number, size, elements, pages, x, y) {size, elements, pages},
static const struct {
	uint16_t size, elements, pages;
} bins[] = {ZEND_MM_BINS_INFO(BIN_ROW, x, y)};

typedef struct chunk {
	void *heap;
	struct chunk *next;
} chunk;

typedef struct huge_block {
	char *start;
	size_t size;
	struct huge_block *next;
} huge_block;

/* A chunk, or a huge block. */
typedef struct sonde_region {
	char *start;
	size_t huge_size;
	struct {
		uint16_t first, elements; /* of the run that the page is in; none if it is free */
		uint32_t size;
	} pages[ZEND_MM_PAGES];
	uint32_t notes[ZEND_MM_CHUNK_SIZE / NOTE_GRAIN];
} region;

typedef struct {
	void **heap;
	chunk *first;
	size_t page_map; /* its index among a chunk's 32-bit words */
	void **free_lists;
	huge_block **huge_blocks;
} layout;

static void *chunk_of(const void *address)
{
	return (char *) address - (uintptr_t) address % ZEND_MM_CHUNK_SIZE;
}

bool sonde_heap_is_mappable(void)
{
	return zend_memory_usage(true) >= ZEND_MM_CHUNK_SIZE &&
		(uintptr_t) zend_mm_get_heap() % ZEND_MM_CHUNK_SIZE == HEAP_OFFSET;
}

static bool is_in_a_chunk(const layout *of, const void *address)
{
	const chunk *at = of->first;

	do {
		if (at == chunk_of(address)) {
			return true;
		}
	} while ((at = at->next) != of->first);
	return false;
}

static bool find_layout(layout *of)
{
	const size_t bin = 6;
	char *small = emalloc(bins[bin].size), *large = emalloc(PROBE_PAGES * ZEND_MM_PAGE_SIZE);
	char *huge = emalloc(ZEND_MM_CHUNK_SIZE);
	const uint32_t *words = chunk_of(large);
	size_t page = (large - (char *) words) / ZEND_MM_PAGE_SIZE;

	for (size_t i = 0; !of->page_map && i + ZEND_MM_PAGES <= ZEND_MM_PAGE_SIZE / sizeof(*words); i++) {
		of->page_map = words[i] == (LARGE_RUN | 1) && words[i + page] == (LARGE_RUN | PROBE_PAGES) ? i : 0;
	}
	for (void **word = of->heap; !of->huge_blocks && word < of->heap + HEAP_WORDS_MAX; word++) {
		const huge_block *entry = *word;
		bool is_it = is_in_a_chunk(of, entry) && entry->start == huge && entry->size == ZEND_MM_CHUNK_SIZE;
		of->huge_blocks = is_it ? (huge_block **) word : NULL;
	}
	efree(huge);
	efree(large);
	efree(small);
	for (void **word = of->heap + bin; !of->free_lists && word < of->heap + HEAP_WORDS_MAX; word++) {
		of->free_lists = *word == small ? word - bin : NULL;
	}
	return of->page_map && of->huge_blocks && of->free_lists;
}

static region *add_region(sonde_heap_map *map, void *start, size_t size)
{
	region *added = &map->regions[map->region_count++];

	added->start = start;
	for (size_t offset = 0; offset < size; offset += ZEND_MM_CHUNK_SIZE) {
		sonde_table_set(&map->places, ((uintptr_t) start + offset) / ZEND_MM_CHUNK_SIZE, map->region_count);
	}
	map->resident += sonde_resident_memory(start, size);
	return added;
}

/* Returns the bytes of all its blocks, free or not. The bits that say which pages are in use lie before their map. */
static size_t add_chunk(sonde_heap_map *map, chunk *from, size_t page_map)
{
	region *to = add_region(map, from, ZEND_MM_CHUNK_SIZE);
	const uint32_t *entries = (const uint32_t *) from + page_map;
	const uint64_t *in_use = (const uint64_t *) entries - ZEND_MM_PAGES / 64;
	size_t bytes = 0;

	for (uint32_t page = ZEND_MM_FIRST_PAGE, first; (first = page) < ZEND_MM_PAGES;) {
		if (!(in_use[page / 64] >> page % 64 & 1)) {
			page++;
			continue;
		}
		bool small = entries[page] & SMALL_RUN;
		size_t bin = BIN_OF(entries[page]) % SONDE_COUNT(bins);
		uint32_t pages = small ? bins[bin].pages : SONDE_MAX(PAGES_OF(entries[page]), 1);
		for (; page < SONDE_MIN(first + pages, ZEND_MM_PAGES); page++) {
			to->pages[page].first = first;
			to->pages[page].elements = small ? bins[bin].elements : 1;
			to->pages[page].size = small ? bins[bin].size : pages * ZEND_MM_PAGE_SIZE;
		}
		bytes += (size_t) to->pages[first].elements * to->pages[first].size;
	}
	return bytes;
}

/* Returns their bytes. */
static size_t take_free_blocks(sonde_heap_map *map, void **lists)
{
	size_t bytes = 0;
	sonde_block block;

	for (size_t bin = 0; bin < SONDE_COUNT(bins); bin++) {
		for (void **at = lists[bin]; sonde_heap_map_find(map, at, &block) && !sonde_block_is_taken(map, &block);
			 at = *at) {
			sonde_block_take(map, &block);
			bytes += block.size;
		}
	}
	return bytes;
}

bool sonde_heap_map_make(sonde_heap_map *map)
{
	sonde_heap_head *heap = (sonde_heap_head *) zend_mm_get_heap();
	layout found = {(void **) heap, chunk_of(heap)};
	size_t had = zend_memory_usage(true), mapped = 0, used = 0;

	heap->is_custom = ZEND_MM_CUSTOM_HEAP_NONE;
	zend_set_memory_limit(SIZE_MAX / 2);
	if (found.first->heap != heap || !find_layout(&found)) {
		return false;
	}
	/* Huge blocks are at least half as large as a chunk. */
	size_t most = 2 * zend_memory_usage(true) / ZEND_MM_CHUNK_SIZE;
	map->regions = sonde_confined_memory(most * sizeof(region));
	chunk *at = found.first;
	do {
		used += add_chunk(map, at, found.page_map);
		mapped += ZEND_MM_CHUNK_SIZE;
	} while ((at = at->next) != found.first);
	for (const huge_block *huge = *found.huge_blocks; huge; huge = huge->next) {
		add_region(map, huge->start, huge->size)->huge_size = huge->size;
		used += huge->size;
		mapped += huge->size;
	}
	map->resident += had > mapped ? had - mapped : 0; /* empty chunks that are kept for later */
	map->marks_size = map->region_count * MARKS_PER_REGION / 8;
	map->marks = sonde_confined_memory(map->marks_size);
	return zend_memory_usage(false) - (used - take_free_blocks(map, found.free_lists)) <= MISCOUNT_MAX;
}

bool sonde_heap_map_find(const sonde_heap_map *map, const void *address, sonde_block *found)
{
	uint64_t key = (uintptr_t) address / ZEND_MM_CHUNK_SIZE;
	uint32_t place = key ? sonde_table_get(&map->places, key) : 0;

	if (!place) {
		return false;
	}
	region *in = &map->regions[place - 1];
	size_t offset = (const char *) address - in->start, size = in->huge_size, start = 0;
	if (size) {
		if (offset >= size) {
			return false;
		}
	} else {
		const __typeof__(in->pages[0]) *page = &in->pages[offset / ZEND_MM_PAGE_SIZE];
		uint32_t run = page->first * ZEND_MM_PAGE_SIZE;
		uint32_t element = page->elements ? (uint32_t) (offset - run) / page->size : 0;
		if (element >= page->elements) {
			return false;
		}
		size = page->size;
		start = run + element * size;
	}
	*found = (sonde_block){in->start + start, size, &in->notes[start / NOTE_GRAIN],
		(place - 1) * MARKS_PER_REGION + start / ZEND_MM_ALIGNMENT};
	return true;
}
