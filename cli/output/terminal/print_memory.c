#include <math.h>

#include "output/terminal/amounts.h"
#include "output/terminal/print.h"
#include "analysis/site.h"

#define KEEPER_NOTE "A stack says where memory was allocated, not who keeps it."

static void print_sites(screen *out, const profile *p, scale by, const ranking *sites, size_t rows)
{
	table t = {0};
	amounts_columns(&t, "bytes", COLUMN_NUMBER);
	table_column(&t, "allocated at", COLUMN_TEXT);
	for (size_t i = 0; i < view_rows(rows, sites->rows.count) && sites->rows.items[i].self; i++) {
		amounts_cells(&t, by, sites->rows.items[i].self);
		amounts_site(&t, p, (frame_id) sites->rows.items[i].key);
	}
	table_print(&t, out);
}

void print_allocations(screen *out, const analysis *a, size_t rows)
{
	scale by = {TYPE_ALLOC, a->p->summary.totals[TYPE_ALLOC], a->requests.served};
	if (!by.whole) {
		return;
	}
	costs allocated = costs_new(a->p, &a->values, TYPE_ALLOC);
	ranking lines = costs_by_line(&allocated);
	screen_heading(out, "Lines by %s, kept or not", scale_title(by).text);
	print_sites(out, a->p, by, &lines, rows);
	ranking_free(&lines);
	costs_free(&allocated);
}

void print_death(screen *out, const analysis *a, size_t rows)
{
	const ranking *sites = &a->events.death.sites;
	scale by = {.type = TYPE_HEAP};
	for (size_t i = 0; i < sites->rows.count; i++) {
		by.whole += sites->rows.items[i].self;
	}
	if (by.whole) {
		screen_heading(out, "The heap at the last death by memory limit: %s in use of %s, at %s",
			units_bytes(a->events.death.used).text, units_bytes(a->events.death.limit).text,
			units_time(a->events.death.time).text);
		print_sites(out, a->p, by, sites, rows);
	}
}

/* `units` is how many requests or seconds the trend spans. */
static void print_growing_sites(screen *out, const profile *p, const growth_trend *trend, double units, size_t rows)
{
	table t = {0};
	table_column(&t, "growth", COLUMN_NUMBER);
	table_column(&t, "in all", COLUMN_OPTIONAL);
	table_column(&t, "allocated at", COLUMN_TEXT);
	table_column(&t, "as", COLUMN_TEXT);
	size_t containers = 0;
	for (size_t i = 0; i < trend->sites.count; i++) {
		const growth_site *site = &trend->sites.items[i];
		/* A container is small beside what it holds, but it is what has to be fixed. */
		if (i >= rows && (!site->container || containers++ >= rows)) {
			continue;
		}
		table_text(&t, units_bytes(llround((double) site->bytes / units)).text);
		table_text(&t, units_bytes(site->bytes).text);
		amounts_site(&t, p, site->site);
		if (site->container) {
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
	const char *unit = !per_request ? "second" : a->requests.jobs ? "job" : "request";
	double units = per_request ? (double) trend->requests : (double) trend->duration / NS_PER_SECOND;
	double rate = (double) trend->bytes / units;
	buffer text = {0};
	buffer_printf(&text, "%s of %s heaps kept growing after the warm-up, by %s in ", units_count(trend->heaps).text,
		units_count(a->growth.watched).text, units_bytes(trend->bytes).text);
	if (per_request) {
		buffer_printf(&text, "%s %ss", units_count(trend->requests).text, unit);
	} else {
		buffer_add_text(&text, units_duration(trend->duration).text);
	}
	buffer_printf(&text, ". The largest is at %s", units_bytes(trend->used).text);
	if (trend->limit > trend->used) {
		buffer_printf(&text, ", and would reach its memory_limit of %s in about %s more %ss",
			units_bytes(trend->limit).text,
			units_count((int64_t) ceil((double) (trend->limit - trend->used) / rate)).text, unit);
	}
	screen_heading(out, "Heap growth: %s per %s", units_bytes(llround(rate)).text, unit);
	screen_paragraph(out, NULL, STYLE_PLAIN, "%s.", text.data);
	buffer_free(&text);
	print_growing_sites(out, a->p, trend, units, rows);
	bool container = false;
	for (size_t i = 0; i < trend->sites.count; i++) {
		container |= trend->sites.items[i].container;
	}
	screen_paragraph(
		out, NULL, STYLE_DIM, "%s%s", KEEPER_NOTE, container ? " A growing array is the likely keeper." : "");
}

void print_growth(screen *out, const analysis *a, size_t rows)
{
	const growth *heaps = &a->growth;
	print_trend(out, a, &heaps->per_request, true, rows);
	print_trend(out, a, &heaps->per_second, false, rows);
	if (a->type == TYPE_HEAP && !heaps->per_request.heaps && !heaps->per_second.heaps) {
		screen_heading(out, "Heap growth: %s",
			heaps->watched ? "none after the warm-up" : "no heap lived through enough snapshots to tell");
		screen_paragraph(out, NULL, STYLE_DIM, KEEPER_NOTE);
	}
}
