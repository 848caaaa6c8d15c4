#include "output/terminal/table.h"

#include <stdarg.h>

#include "util/text.h"

#define GAP 2
#define TEXT_COMFORTABLE 40
#define TEXT_BESIDE_MOVABLE 52
#define TEXT_LEGIBLE 16
/* A longer text pushes the rest of its own row aside, and not that of all rows. */
#define TEXT_ALIGNED_MAX 100

void table_text(table *t, const char *text)
{
	ARRAY_PUSH(t->cells, (table_item){.text = memory_strdup(text)});
}

void table_column(table *t, const char *title, int flags)
{
	ARRAY_PUSH(t->columns, (table_slot){.flags = flags});
	table_text(t, title);
	table_style(t, STYLE_DIM);
}

void table_cell(table *t, const char *format, ...)
{
	buffer text = {0};
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&text, format, arguments);
	va_end(arguments);
	ARRAY_PUSH(t->cells, (table_item){.text = text.data});
}

void table_share(table *t, double part, double whole)
{
	if (whole > 0) {
		table_cell(t, "%.1f%%", 100 * part / whole);
	} else {
		table_text(t, "");
	}
}

void table_style(table *t, screen_style style)
{
	t->cells.items[t->cells.count - 1].style = style;
}

void table_prefix(table *t, const char *prefix)
{
	t->cells.items[t->cells.count - 1].prefix = memory_strdup(prefix);
}

void table_statement(table *t)
{
	t->cells.items[t->cells.count - 1].is_statement = true;
}

static size_t width_of(const table_item *cell)
{
	return text_width(cell->text) + (cell->prefix ? text_width(cell->prefix) : 0);
}

static void measure(table *t)
{
	for (size_t c = 0; c < t->columns.count; c++) {
		size_t widest = 0, title = width_of(&t->cells.items[c]);
		for (size_t i = c + t->columns.count; i < t->cells.count; i += t->columns.count) {
			size_t width = width_of(&t->cells.items[i]);
			widest = width > widest ? width : widest;
		}
		t->columns.items[c].width = widest && title > widest ? title : widest;
	}
}

/* The table's width if no text column were wider than `cap`. */
static size_t capped_width(const table *t, size_t cap)
{
	size_t sum = 0;
	for (size_t c = 0; c < t->columns.count; c++) {
		const table_slot *column = &t->columns.items[c];
		sum += column->width ? GAP + (column->flags & COLUMN_TEXT && column->width > cap ? cap : column->width) : 0;
	}
	return sum;
}

/* Leaves out columns that have exactly these flags among `mask`, from the right, until texts have `cap` columns. */
static void drop(table *t, size_t room, size_t cap, int mask, int flags)
{
	for (size_t c = t->columns.count; c-- > 0 && capped_width(t, cap) > room;) {
		if ((t->columns.items[c].flags & mask) == flags) {
			t->columns.items[c].width = 0;
		}
	}
}

static void fit(table *t, size_t room)
{
	if (capped_width(t, room) <= room && capped_width(t, room) == capped_width(t, room + 1)) {
		return;
	}
	table_slot *last = &t->columns.items[t->columns.count - 1];
	if (last->flags & COLUMN_MOVABLE && last->width) {
		size_t width = last->width;
		last->width = 0;
		t->moved = capped_width(t, TEXT_BESIDE_MOVABLE) + GAP + width > room;
		last->width = t->moved ? 0 : width;
	}
	drop(t, room, TEXT_COMFORTABLE, COLUMN_OPTIONAL, COLUMN_OPTIONAL);
	drop(t, room, TEXT_LEGIBLE, COLUMN_TEXT, COLUMN_NUMBER);
	size_t cap = 1;
	while (cap < room && capped_width(t, cap + 1) <= room) {
		cap++;
	}
	for (size_t c = 0; c < t->columns.count; c++) {
		table_slot *column = &t->columns.items[c];
		column->width = column->flags & COLUMN_TEXT && column->width > cap ? cap : column->width;
	}
}

/* Returns the columns used. */
static size_t print_cell(const table_item *cell, size_t room, screen *out)
{
	size_t used = cell->prefix ? screen_add(out, STYLE_DIM, cell->prefix, room - 1) : 0;
	return used + (cell->is_statement ? screen_add_statement : screen_add)(out, cell->style, cell->text, room - used);
}

static void print_row(const table *t, const table_item *cells, screen *out)
{
	size_t owed = 0; /* blanks are written only before more text */
	size_t start = 0, end = 0; /* of the latest column */
	for (size_t c = 0; c < t->columns.count; c++) {
		const table_slot *column = &t->columns.items[c];
		const table_item *cell = &cells[c];
		if (!column->width) {
			continue;
		}
		start = end + GAP;
		end = start + column->width;
		size_t lead = column->flags & COLUMN_TEXT ? 0 : column->width - width_of(cell), used = 0;
		owed += GAP;
		if (*cell->text) {
			screen_pad(out, owed + lead);
			owed = 0;
			if (column->flags & COLUMN_WRAPPED && !cell->prefix && cell->style == STYLE_PLAIN &&
				width_of(cell) > column->width) {
				screen_add_wrapped(out, cell->style, start, cell->text);
				return;
			}
			used = lead + print_cell(cell, column->width - lead, out);
		}
		owed += MAX(used, MIN(column->width, TEXT_ALIGNED_MAX)) - used;
	}
	const table_item *last = &cells[t->columns.count - 1];
	if (t->moved && *last->text && start + GAP < out->width) {
		buffer_add_byte(&out->text, '\n');
		screen_pad(out, start + GAP);
		screen_add(out, STYLE_DIM, last->text, out->width - start - GAP);
	}
	buffer_add_byte(&out->text, '\n');
}

void table_print(table *t, screen *out)
{
	measure(t);
	fit(t, out->width);
	for (size_t i = 0; t->cells.count > t->columns.count && i < t->cells.count; i += t->columns.count) {
		print_row(t, &t->cells.items[i], out);
	}
	for (size_t i = 0; i < t->cells.count; i++) {
		free(t->cells.items[i].prefix);
		free(t->cells.items[i].text);
	}
	ARRAY_FREE(t->cells);
	ARRAY_FREE(t->columns);
}
