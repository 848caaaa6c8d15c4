#include "util/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/memory.h"

char *buffer_extend(buffer *to, size_t length)
{
	if (!to->data || to->length + length >= to->capacity) {
		to->data = memory_grow(to->data, &to->capacity, to->length + length + 1, 1);
	}
	char *added = to->data + to->length;
	to->length += length;
	to->data[to->length] = '\0';
	return added;
}

void buffer_add(buffer *to, const void *bytes, size_t length)
{
	char *added = buffer_extend(to, length);
	if (length) {
		memcpy(added, bytes, length);
	}
}

void buffer_add_byte(buffer *to, int byte)
{
	*buffer_extend(to, 1) = (char) byte;
}

void buffer_add_text(buffer *to, const char *text)
{
	buffer_add(to, text, strlen(text));
}

void buffer_vprintf(buffer *to, const char *format, va_list arguments)
{
	char small[256];
	va_list again;
	va_copy(again, arguments);
	int length = vsnprintf(small, sizeof(small), format, arguments);
	if (length < (int) sizeof(small)) {
		buffer_add(to, small, length < 0 ? 0 : (size_t) length);
	} else {
		vsnprintf(buffer_extend(to, (size_t) length), (size_t) length + 1, format, again);
	}
	va_end(again);
}

void buffer_printf(buffer *to, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(to, format, arguments);
	va_end(arguments);
}

void buffer_truncate(buffer *to, size_t length)
{
	if (length < to->length) {
		to->length = length;
		to->data[length] = '\0';
	}
}

const char *buffer_text(const buffer *of)
{
	return of->data ? of->data : "";
}

void buffer_free(buffer *of)
{
	free(of->data);
	*of = (buffer){0};
}
