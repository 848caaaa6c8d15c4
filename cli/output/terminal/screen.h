/* Text laid out for a terminal. Whatever is formatted into it is made safe, so it may hold users' text. */
#ifndef SONDE_TERMINAL_SCREEN_H
#define SONDE_TERMINAL_SCREEN_H

#include <stdbool.h>

#include "util/buffer.h"

typedef enum {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_WARNING,
	STYLE_BAD,
	STYLE_GOOD,
} screen_style;

typedef struct {
	buffer text;
	size_t width, height; /* boundless in a pipe, where nothing needs to be cut */
	bool colour;
} screen;

/* An empty screen like standard output, after COLUMNS, NO_COLOR and TERM. */
screen screen_open(void);
/* The same, like standard error. */
screen screen_open_errors(void);
/* Writes it to standard output, and frees it. */
void screen_flush(screen *out);

/* Appends at most `width` columns, and returns how many. */
size_t screen_add(screen *out, screen_style style, const char *text, size_t width);
/* The same for a text that ends in SQL, which is cut as by text_add_statement. */
size_t screen_add_statement(screen *out, screen_style style, const char *text, size_t width);
/* The rest of a line that has `indent` columns so far, and as many more lines as the text needs. */
void screen_add_wrapped(screen *out, screen_style style, size_t indent, const char *text);
/* The same for shell words. It goes on after a backslash and cuts nothing, so that it can still be pasted. */
void screen_add_command(screen *out, size_t indent, const char *command);
void screen_pad(screen *out, size_t columns);

/* A heading, after an empty line. */
void screen_heading(screen *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Wrapped text. With a label, it stands in a column beside that. */
void screen_paragraph(screen *out, const char *label, screen_style style, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

#endif
