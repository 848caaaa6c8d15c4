/* Finds where a function's text starts and ends in a PHP file. A recording has only its first line, and what stands
 * before or after it, even on the same line, may be a password. */
#ifndef SONDE_PAGE_EXTENT_H
#define SONDE_PAGE_EXTENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
	const char *start, *end; /* from the keyword `function` or `fn` to just after the body */
} text_extent;

/* `text` ends at its first NUL. `name` has no namespace, and is NULL for a closure. Returns false unless such a
 * function starts on that line, and ends. */
bool extent_find(const char *text, uint32_t line, const char *name, text_extent *extent);

#endif
