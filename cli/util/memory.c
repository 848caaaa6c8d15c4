#include "util/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE ((uintptr_t) 2 << 20)

static void *checked(void *block)
{
	if (!block) {
		fputs("sonde: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return block;
}

/* Large tables are read at random, and with small pages nearly every such read misses the TLB too. The advice covers
 * the block's whole mapping, which realloc could not move if it were split. */
static void *with_huge_pages(void *block, size_t size)
{
	if (size >= HUGE_PAGE) {
		uintptr_t lead = (uintptr_t) block % (uintptr_t) getpagesize();
		madvise((char *) block - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
	}
	return block;
}

void *memory_alloc(size_t count, size_t size)
{
	return with_huge_pages(checked(calloc(count ? count : 1, size ? size : 1)), count * size);
}

void *memory_resize(void *block, size_t count, size_t size)
{
	return with_huge_pages(checked(reallocarray(block, count ? count : 1, size ? size : 1)), count * size);
}

char *memory_strdup(const char *text)
{
	return checked(strdup(text));
}

char *memory_printf(const char *format, ...)
{
	char *text;
	va_list arguments;
	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return checked(length < 0 ? NULL : text);
}

void memory_move(void *to, size_t at, const void *from, size_t count, size_t size)
{
	if (count) {
		memcpy((char *) to + at * size, from, count * size);
	}
}

void *memory_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
	size_t doubled = *capacity ? *capacity * 2 : 8;
	*capacity = wanted > doubled ? wanted : doubled;
	return memory_resize(items, *capacity, size);
}

void *memory_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t size)
{
	if (wanted > *capacity) {
		items = memory_grow(items, capacity, wanted, size);
	}
	memset((char *) items + *count * size, 0, (wanted - *count) * size);
	*count = wanted;
	return items;
}
