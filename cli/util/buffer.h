/* Growable bytes. A zeroed buffer is empty; once anything was added, a NUL follows the data. */
#ifndef SONDE_UTIL_BUFFER_H
#define SONDE_UTIL_BUFFER_H

#include <stdarg.h>
#include <stddef.h>

typedef struct {
	char *data;
	size_t length, capacity;
} buffer;

void buffer_add(buffer *to, const void *bytes, size_t length);
void buffer_add_byte(buffer *to, int byte);
void buffer_add_text(buffer *to, const char *text);
void buffer_printf(buffer *to, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_vprintf(buffer *to, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));
/* Appends `length` bytes for the caller to fill in. */
char *buffer_extend(buffer *to, size_t length);
void buffer_truncate(buffer *to, size_t length);
/* Never NULL. */
const char *buffer_text(const buffer *of);
void buffer_free(buffer *of);

#endif
