/* Keeps users' text as text. Bytes that cannot be shown become `\xNN`, so that different names stay different. */
#ifndef SONDE_UTIL_TEXT_H
#define SONDE_UTIL_TEXT_H

#include <stdbool.h>
#include <stdio.h>

#include "util/buffer.h"

/* Selects UTF-8, whatever the user's locale. Call it once, first. */
void text_init(void);

/* Appends valid UTF-8 without NUL. */
void text_add_repaired(buffer *to, const void *bytes, size_t length);

/* For terminals and line-based formats: also escapes control characters and those that reorder text. */
void text_add_safe(buffer *to, const char *text);
void text_print(FILE *to, const char *text);
/* The columns that the safe form takes. */
size_t text_width(const char *text);
/* Appends the safe form in at most `width` columns, with an ellipsis for a cut middle. Returns the columns used. */
size_t text_add_fitted(buffer *to, const char *text, size_t width);
/* The same for a text that ends in SQL, which first loses the columns that it selects, and keeps its start. */
void text_add_statement(buffer *to, const char *text, size_t width);

/* Appends one shell word, quoted only if it needs to be. */
void text_add_shell_word(buffer *to, const char *text);
void text_add_hex(buffer *to, const void *bytes, size_t length);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

#endif
