/* Aligned columns that fit the screen: long texts lose their middle, and then optional columns go. */
#ifndef SONDE_TERMINAL_TABLE_H
#define SONDE_TERMINAL_TABLE_H

#include "output/terminal/screen.h"
#include "util/memory.h"

enum {
	COLUMN_NUMBER = 0, /* aligned right, and never cut */
	COLUMN_TEXT = 1,
	COLUMN_OPTIONAL = 2,
	/* Only for the last column, if it is text. */
	COLUMN_WRAPPED = 4, /* takes more lines, and is not cut */
	COLUMN_MOVABLE = 8, /* goes beneath the one before it, where they are cramped */
};

typedef struct {
	char *prefix, *text;
	screen_style style;
	bool is_statement;
} table_item;

typedef struct {
	int flags;
	size_t width; /* 0 once it is left out */
} table_slot;

/* Zero it, add all columns, and then the cells, row by row. A column with only empty cells is left out. */
typedef struct {
	ARRAY(table_slot) columns;
	ARRAY(table_item) cells; /* the titles are the first row */
	bool moved; /* private: the last column */
} table;

void table_column(table *t, const char *title, int flags);
void table_cell(table *t, const char *format, ...) __attribute__((format(printf, 2, 3)));
void table_text(table *t, const char *text);
/* A percentage; empty if `whole` is 0. */
void table_share(table *t, double part, double whole);
/* These change the last cell. A prefix, such as a tree's branches, is cut only when nothing else is left. */
void table_style(table *t, screen_style style);
void table_prefix(table *t, const char *prefix);
/* It is cut as by screen_add_statement. */
void table_statement(table *t);
/* Also frees the table. */
void table_print(table *t, screen *out);

#endif
