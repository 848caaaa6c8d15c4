/* Assembles a page: the viewer's script and styles, a JSON payload that holds all text, and compressed columns of
 * numbers. viewer/src/model/payload.ts reads the last two. */
#ifndef SONDE_PAGE_PAGE_H
#define SONDE_PAGE_PAGE_H

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"

#define HTML_PAGE_SIZE_MAX 9500000

/* A zeroed page is empty. */
typedef struct {
	buffer json; /* the payload's members, each with a comma after it */
	buffer notes; /* the items of the member "coarsened", likewise */
	buffer layout, numbers, packed;
	size_t column_length;
} html_page;

/* Appends a JSON string, in which control characters are spelled out. */
void html_json_text(buffer *to, const char *text);
/* Ends a list or object whose items each have a comma after them, and adds a comma of its own. */
void html_json_close(buffer *to, char bracket);

void html_page_text(html_page *page, const char *member, const char *text);
/* Tells the reader of something that was coarsened. */
void html_page_note(html_page *page, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A column is the numbers that were added since the last one ended. Negative numbers count as 0. */
void html_page_number(html_page *page, int64_t number);
void html_page_end_column(html_page *page, const char *table, const char *field);

/* Adds a column with the value of an expression for each `index` below `count`. */
#define HTML_PAGE_COLUMN(page, table, field, index, count, expression) \
	do { \
		for (size_t index = 0; (index) < (count); (index)++) { \
			html_page_number(page, (int64_t) (expression)); \
		} \
		html_page_end_column(page, table, field); \
	} while (0)

/* Compresses the columns, after the last. Returns the size that the file would have now. */
size_t html_page_pack(html_page *page);
bool html_page_write(html_page *page, const char *path);
/* Leaves an empty page. */
void html_page_free(html_page *page);

#endif
