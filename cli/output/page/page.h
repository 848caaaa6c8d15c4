/* Assembles a page: the viewer's script and styles, a JSON payload that holds all text, and compressed columns of
 * numbers. The viewer's payload.ts reads the last two. */
#ifndef SONDE_PAGE_PAGE_H
#define SONDE_PAGE_PAGE_H

#include "analysis/call_tree.h"
#include "output/json.h"
#include "output/overview.h"
#include "read/filter.h"

#define PAGE_SIZE_MAX 9500000
/* What a browser can index quickly. */
#define PAGE_NODES_MAX 400000

typedef enum {
	PAGE_OFFLINE, /* one file, with the viewer in it */
	PAGE_LIVE, /* JSON, for the viewer that `sonde serve` has sent */
} page_form;

/* Only what `calls` has is written. A node's number is its stack's id in the page. */
typedef struct {
	call_tree calls;
	uint32_t *function_ids; /* by function: its id in the page */
	json_t *payload;
	buffer numbers, text;
	size_t column_length;
} page;

/* Takes over the tree, and writes it and its functions. */
page page_new(call_tree calls, profile_type type, const filter *only);
/* Takes over the value. Its texts may be any bytes. */
void page_set(page *to, const char *member, json_t *value);
/* Tells the reader of something that was coarsened. */
void page_note(page *to, const char *format, ...) __attribute__((format(printf, 2, 3)));
json_t *page_type_json(profile_type type);
/* Frees the lines. */
json_t *page_overview_json(overview lines);

/* A column is the numbers that were added since the last one ended. Negative numbers count as 0. */
void page_number(page *to, int64_t number);
void page_end_column(page *to, const char *table, const char *field);

/* Adds a column with the value of an expression for each `index` below `count`. */
#define PAGE_COLUMN(page, table, field, index, count, expression) \
	do { \
		for (size_t index = 0; (index) < (count); (index)++) { \
			page_number(page, (int64_t) (expression)); \
		} \
		page_end_column(page, table, field); \
	} while (0)

/* The bytes that a value would take. */
size_t page_size_of(json_t *value);
/* Makes the file's text of what the page has now, and returns its size. */
size_t page_render(page *of, page_form form);
/* The viewer without data, which asks the server for it. The server's policy names the script by the nonce. */
buffer page_live_viewer(const char *nonce);
/* Replaces the file ("-" is standard output) only by the complete text. Has said why if it fails. */
bool page_write(const page *of, const char *path);
void page_free(page *of);

#endif
