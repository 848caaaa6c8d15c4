#include <math.h>

#include "output/terminal/amounts.h"
#include "output/terminal/print.h"
#include "store/site.h"

/* A narrower screen has what a row holds, and where that came from, on a line beneath it. */
#define WIDE 130

typedef struct {
	const analysis *a;
	table t;
	bool wide;
} layout;

static void add_columns(layout *to)
{
	if (to->wide) {
		table_column(&to->t, "kept by", COLUMN_TEXT);
	}
	table_column(&to->t, "size", COLUMN_NUMBER);
	table_column(&to->t, "growth", COLUMN_NUMBER);
	if (to->wide) {
		table_column(&to->t, "holds", COLUMN_TEXT);
		table_column(&to->t, "allocated at", COLUMN_TEXT);
		table_column(&to->t, "in job", COLUMN_TEXT);
	} else {
		table_column(&to->t, "kept by", COLUMN_TEXT);
		table_column(&to->t, "holds", COLUMN_TEXT | COLUMN_MOVABLE);
	}
}

static void add_path(layout *to, const retainer *row)
{
	table_text(&to->t, row->brief_path);
	table_style(&to->t, row->meaning ? STYLE_DIM : STYLE_PLAIN);
}

static void add_row(layout *to, const retainer *row)
{
	const profile *p = to->a->p;
	char *holdings = retainer_holdings(p, row);
	site_text site = site_describe(p, row->site);
	const char *job = to->a->requests->in_workers ? profile_string(p, row->endpoint) : "";
	int64_t rate = row->has_growth ? llround(row->rate) : 0;

	if (to->wide) {
		add_path(to, row);
	}
	table_text(&to->t, units_bytes(row->bytes).text);
	table_text(&to->t, rate ? units_bytes(rate).text : "");
	if (to->wide) {
		table_text(&to->t, holdings);
		table_text(&to->t, row->site ? site.text : "");
		table_text(&to->t, job);
	} else {
		add_path(to, row);
		table_cell(&to->t, "%s%s%s%s%s", holdings,
			!row->site      ? ""
				: *holdings ? " from "
							: "from ",
			row->site ? site.text : "", *job ? " in " : "", job);
	}
	free(holdings);
}

static void print_basis(screen *out, const retainers *found)
{
	buffer text = {0};
	if (!found->paired) {
		buffer_add_text(&text, "Growth needs a second snapshot of the same heap.");
	} else if (found->jobs) {
		buffer_printf(&text,
			"Growth is per job, of the kind named if there is one, over the %s jobs between the first and the last "
			"snapshot.",
			units_count(found->jobs).text);
	} else {
		buffer_printf(&text, "Growth is per second, over the %s between the first and the last snapshot.",
			units_duration(found->duration).text);
	}
	screen_paragraph(out, NULL, STYLE_DIM, "%s", text.data);
	buffer_free(&text);
}

void print_retainers(screen *out, const analysis *a, size_t rows)
{
	const retainers *found = &a->retainers;
	layout to = {a, .wide = out->width >= WIDE};
	if (!found->all.count) {
		return;
	}
	screen_heading(out, "Who keeps the memory: %s in %s heap%s", units_bytes(found->bytes).text,
		units_count(found->heaps).text, units_plural(found->heaps));
	add_columns(&to);
	rows = MIN(rows, found->all.count);
	for (size_t i = 0; i < rows; i++) {
		add_row(&to, &found->all.items[i]);
	}
	table_print(&to.t, out);
	for (const retainer *row = found->all.items; row < found->all.items + rows; row++) {
		if (row->shared_with) {
			screen_paragraph(
				out, NULL, STYLE_PLAIN, "%s is shared with %s, and counts once.", row->brief_path, row->shared_with);
		}
	}
	print_basis(out, found);
}
