#include "util/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *block)
{
	if (!block) {
		fputs("sonde: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return block;
}

void *memory_alloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *memory_alloc_slots(size_t count, size_t size)
{
	void *slots = memory_resize(NULL, count, size);
	explicit_bzero(slots, count * size); /* the compiler would turn memset into calloc */
	return slots;
}

void *memory_resize(void *block, size_t count, size_t size)
{
	return checked(reallocarray(block, count ? count : 1, size ? size : 1));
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

void memory_keep_freed(void)
{
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, 8 << 20);
	mallopt(M_TRIM_THRESHOLD, 256 << 20);
#endif
}

void memory_trim(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}
