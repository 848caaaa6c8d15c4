#include <math.h>

#include "output/terminal/amounts.h"
#include "output/terminal/print.h"
#include "store/site.h"

#define KEEPER_NOTE "A stack says where memory was allocated, not who keeps it. 'sonde heap' asks a running worker."

static void print_sites(screen *out, const profile *p, scale by, const ranking *sites, size_t rows)
{
	table t = {0};
	amounts_columns(&t, "bytes", COLUMN_NUMBER);
	table_column(&t, "allocated at", COLUMN_TEXT);
	for (size_t i = 0; i < MIN(rows, sites->rows.count) && sites->rows.items[i].self; i++) {
		amounts_cells(&t, by, sites->rows.items[i].self);
		amounts_site(&t, p, (frame_id) sites->rows.items[i].key);
	}
	table_print(&t, out);
}

void print_allocations(screen *out, const analysis *a, size_t rows)
{
	scale by = {TYPE_ALLOC, profile_total(a->p, TYPE_ALLOC), a->requests->served};
	if (!by.whole) {
		return;
	}
	call_tree allocated = call_tree_new(a->p, &a->data->stacks, types[TYPE_ALLOC].measure, CALLS_BY_LINE);
	ranking lines = costs_by_line(&allocated);
	screen_heading(out, "Lines by %s, kept or not", scale_title(by).text);
	print_sites(out, a->p, by, &lines, rows);
	ranking_free(&lines);
	call_tree_free(&allocated);
}

void print_death(screen *out, const analysis *a, size_t rows)
{
	ranking sites = analysis_heap_sites(a->p, a->death ? a->death : &(profile_heap){0});
	scale by = {.type = TYPE_HEAP};
	ARRAY_EACH (site, sites.rows) {
		by.whole += site->self;
	}
	if (a->death && by.whole) {
		screen_heading(out, "The heap at the last death by memory limit: %s in use of %s, at %s",
			units_bytes(a->death->used).text, units_bytes(a->death->limit).text, units_time(a->death->time).text);
		print_sites(out, a->p, by, &sites, rows);
	}
	ranking_free(&sites);
}

/* Where nothing says who keeps the memory, a growing array is the best `guess`. */
static void print_growing_sites(screen *out, const profile *p, const growth_trend *trend, size_t rows, bool guess)
{
	table t = {0};
	table_column(&t, "growth", COLUMN_NUMBER);
	table_column(&t, "in all", COLUMN_OPTIONAL);
	table_column(&t, "allocated at", COLUMN_TEXT);
	table_column(&t, "as", COLUMN_TEXT);
	size_t containers = 0;
	for (size_t i = 0; i < trend->sites.count; i++) {
		const growth_site *site = &trend->sites.items[i];
		bool suspect = guess && site->container;
		if (i >= rows ? !suspect || containers++ >= rows : !suspect && !site->bytes) {
			continue;
		}
		table_text(&t, units_bytes(llround((double) site->bytes / trend->units)).text);
		table_text(&t, units_bytes(site->bytes).text);
		amounts_site(&t, p, site->site);
		if (suspect) {
			table_text(&t, "a growing array or string");
			table_style(&t, STYLE_WARNING);
		} else {
			table_cell(&t, "values%s%s", site->builtin ? " from " : "", profile_function_name(p, site->builtin));
		}
	}
	table_print(&t, out);
}

static void print_trend(screen *out, const analysis *a, const growth_trend *trend, bool per_request, size_t rows)
{
	if (!trend->heaps) {
		return;
	}
	const char *unit = growth_unit(a->requests, per_request);
	buffer text = {0};
	buffer_printf(&text, "%s of %s heaps kept growing after the warm-up, by %s in ", units_count(trend->heaps).text,
		units_count(a->growth.watched).text, units_bytes(trend->bytes).text);
	if (per_request) {
		buffer_printf(&text, "%s %ss", units_count(trend->requests).text, unit);
	} else {
		buffer_add_text(&text, units_duration(trend->duration).text);
	}
	buffer_printf(&text, ". The largest is at %s", units_bytes(trend->used).text);
	if (trend->units_left) {
		buffer_printf(&text, ", and would reach its memory_limit of %s in about %s more %ss",
			units_bytes(trend->limit).text, units_count(trend->units_left).text, unit);
	}
	screen_heading(out, "Heap growth: %s per %s", units_bytes(llround(trend->rate)).text, unit);
	screen_paragraph(out, NULL, STYLE_PLAIN, "%s.", text.data);
	buffer_free(&text);
	print_growing_sites(out, a->p, trend, rows, !a->retainers.heaps);
	if (!a->retainers.heaps) {
		screen_paragraph(out, NULL, STYLE_DIM, KEEPER_NOTE);
	}
}

void print_growth(screen *out, const analysis *a, size_t rows)
{
	const growth *found = &a->growth;
	print_trend(out, a, &found->per_request, true, rows);
	print_trend(out, a, &found->per_second, false, rows);
	if (a->type == TYPE_HEAP && !found->per_request.heaps && !found->per_second.heaps) {
		screen_heading(out, "Heap growth: %s",
			found->watched ? "none after the warm-up" : "no heap lived through enough snapshots to tell");
	}
}
