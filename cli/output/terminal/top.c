#include "output/terminal/top.h"

#include <inttypes.h>
#include <string.h>

#include "output/terminal/amounts.h"
#include "output/terminal/print.h"
#include "store/site.h"

#define TABLE_LINES 3 /* the empty line, the heading and the titles */
#define FRAMES_MIN 3
#define FRAME_INDENT 6

static size_t count_lines(const screen *of)
{
	size_t lines = 0;
	for (const char *at = buffer_text(&of->text); (at = strchr(at, '\n')); at++) {
		lines++;
	}
	return lines;
}

static size_t minus(size_t a, size_t b)
{
	return a > b ? a - b : 0;
}

static void draw_line(screen *out, screen_style style, const char *text)
{
	screen_add(out, style, text, out->width);
	buffer_add_byte(&out->text, '\n');
}

static void draw_header(screen *out, const window *w, const frame_settings *settings)
{
	const profile_summary *summary = &w->a.p->summary;
	const filter *only = &w->what->filter;
	buffer line = {0};
	buffer_printf(&line, "sonde top  %s  ", strchr(units_time(w->time).text, ' ') + 1);
	if (!only->since && !only->until) {
		buffer_printf(&line, "last %s  ", units_duration(w->length).text);
	}
	buffer_printf(&line, "%s%s", settings->paused ? "PAUSED  " : "", w->what->inputs[0]);
	draw_line(out, STYLE_BOLD, line.data);
	if (settings->interactive) {
		draw_line(out, STYLE_DIM, "t/T type   s self or total   r running requests   space pause   q quit");
	}
	if (w->covered > 0) {
		double span = (double) w->covered;
		screen_paragraph(out, NULL, STYLE_PLAIN,
			"%s process%s, %.1f requests/s; on average %.2f on the CPU, %.2f asleep, %.2f waiting for a CPU",
			units_count(summary->processes).text, summary->processes == 1 ? "" : "es",
			(double) w->a.requests->served * NS_PER_SECOND / span,
			(double) analysis_time(&w->a, SONDE_SAMPLE_CPU) / span,
			(double) analysis_time(&w->a, SONDE_SAMPLE_SLEEP) / span,
			(double) analysis_time(&w->a, SONDE_SAMPLE_QUEUE) / span);
	}
	int64_t dropped = profile_counter_total(w->a.p, SONDE_COUNTER_DROPPED_SAMPLES);
	if (dropped || w->files.damaged) {
		screen_paragraph(out, NULL, STYLE_WARNING, "Dropped samples: %s. Damaged files: %zu.",
			units_count(dropped).text, w->files.damaged);
	}
	buffer_free(&line);
}

static void draw_functions(screen *out, const analysis *a, bool by_total, size_t rows)
{
	scale by = {.type = a->type, .whole = a->total};
	ranking functions = costs_by_function(&a->calls);
	if (by_total) {
		ranking_sort_by_total(&functions);
	}
	table t = {0};
	amounts_columns(&t, "self", COLUMN_NUMBER);
	amounts_columns(&t, "total", COLUMN_NUMBER);
	table_column(&t, "function", COLUMN_TEXT);
	for (size_t i = 0; i < MIN(rows, functions.rows.count); i++) {
		const ranking_row *row = &functions.rows.items[i];
		amounts_cells(&t, by, row->self);
		amounts_cells(&t, by, row->total);
		table_text(&t, profile_function_name(a->p, (function_id) row->key));
	}
	screen_heading(out, "Functions by %s: %s%s", by_total ? "total" : "self", scale_title(by).text,
		by.whole                            ? ""
			: analysis_measured(a, a->type) ? " (no samples)"
											: " (not measured)");
	table_print(&t, out);
	ranking_free(&functions);
}

static void draw_operation(screen *out, const profile *p, operation_id id)
{
	const profile_operation *operation = profile_operation_at(p, id);
	const char *text = profile_string(p, operation->text), *target = profile_string(p, operation->target);
	char *line = memory_printf(
		strstr(text, target) ? "[%s] %s" : "[%s] %s (%s)", sonde_operation_kind_name(operation->kind), text, target);
	screen_pad(out, FRAME_INDENT);
	screen_add_statement(out, STYLE_BOLD, line, out->width - FRAME_INDENT);
	buffer_add_byte(&out->text, '\n');
	free(line);
}

/* The leaf comes first. */
static void draw_request(screen *out, const profile *p, const running_request *each, size_t frames)
{
	const profile_request *request = each->request;
	const char *state = !each->stack ? "not seen" : each->state == SONDE_SAMPLE_SLEEP ? "asleep" : "running";
	char *line = memory_printf("  %s  pid %" PRIu64 "  %s  %s", units_duration(request->duration).text,
		request->segment->pid, state, profile_string(p, request->endpoint));
	draw_line(out, request->kind == SONDE_REQUEST_SCRIPT ? STYLE_PLAIN : STYLE_WARNING, line);
	free(line);
	if (each->operation && frames) {
		draw_operation(out, p, each->operation);
		frames--;
	}
	for (stack_id stack = each->stack; stack && frames--; stack = profile_stack_parent(p, stack)) {
		line = memory_printf("%*s%s%s", FRAME_INDENT, "", site_describe(p, p->stacks.items[stack].frame).text,
			!frames && profile_stack_parent(p, stack) ? "  ..." : "");
		draw_line(out, STYLE_PLAIN, line);
		free(line);
	}
}

static void draw_running(screen *out, const window *w, size_t lines)
{
	size_t room = minus(lines, 2), shown = MIN(room / (1 + FRAMES_MIN), w->running.count);
	shown = shown || !w->running.count ? shown : 1;
	if (shown < w->running.count) {
		screen_heading(out, "Running for over a second: %zu of %zu", shown, w->running.count);
	} else {
		screen_heading(out, "Running for over a second: %zu", shown);
	}
	for (size_t i = 0; i < shown; i++) {
		draw_request(out, w->a.p, &w->running.items[i], minus(room / shown, 1));
	}
}

/* A row may take several lines, so this tries until the table fits. */
static void draw_retainers(screen *out, const analysis *a, size_t lines)
{
	if (!a->total) {
		print_no_paths(out, a);
		return;
	}
	int64_t oldest = INT64_MAX;
	ARRAY_EACH (each, a->data->retentions.all) {
		oldest = MIN(oldest, each->last.paths.heap.time);
	}
	screen part = {.width = out->width, .colour = out->colour};
	size_t rows = MAX(MIN(lines, a->retainers.all.count), 1);
	do {
		buffer_truncate(&part.text, 0);
		print_retainers(&part, a, rows);
		screen_paragraph(
			&part, NULL, STYLE_DIM, "The oldest heap is as of %s; 'sonde heap' asks anew.", units_time(oldest).text);
	} while (count_lines(&part) > lines && --rows);
	buffer_add_text(&out->text, buffer_text(&part.text));
	buffer_free(&part.text);
}

void frame_draw(screen *out, const window *w, const frame_settings *settings, size_t height)
{
	draw_header(out, w, settings);
	size_t room = minus(height, count_lines(out));
	if (!w->a.p->summary.span.last) {
		screen_heading(
			out, "Nothing %s in that time.", filter_is_set(&w->what->filter) ? "matches the filters" : "was recorded");
		screen_paragraph(out, NULL, STYLE_PLAIN, "If PHP is busy, 'sonde doctor' says why there is no data.");
		return;
	}
	if (settings->stacks_only) {
		draw_running(out, w, room);
		return;
	}
	if (w->a.type == TYPE_RETAINED) {
		draw_retainers(out, &w->a, room);
		return;
	}

	/* The functions come first, but get the lines that the others leave. */
	screen below = {.width = out->width, .colour = out->colour};
	size_t operation_rows = room / 12, endpoints = room / 6;
	if (operation_rows > 1) {
		print_operations(&below, &w->a, operation_rows);
	}
	if (endpoints) {
		print_endpoints(&below, &w->a, endpoints);
	}
	if (w->running.count) {
		draw_running(&below, w, MIN(room * 2 / 5, minus(room, count_lines(&below) + TABLE_LINES + 1)));
	}
	size_t rows = minus(room, count_lines(&below) + TABLE_LINES);
	draw_functions(out, &w->a, settings->by_total, rows ? rows : 1);
	buffer_add_text(&out->text, buffer_text(&below.text));
	buffer_free(&below.text);
}
