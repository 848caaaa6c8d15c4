#include "output/terminal/print_diff.h"

#include "output/change.h"
#include "output/diff_overview.h"

static table table_of_changes(const char *subject)
{
	table t = {0};
	table_column(&t, "change", COLUMN_NUMBER);
	table_column(&t, "%", COLUMN_NUMBER);
	table_column(&t, "before", COLUMN_OPTIONAL);
	table_column(&t, "after", COLUMN_OPTIONAL);
	table_column(&t, subject, COLUMN_TEXT);
	return t;
}

static void add_change(table *t, const comparison *c, difference of, const char *name)
{
	table_cell(t, "%s%s", of.real ? "" : "~ ", change_amount(c, of).text);
	table_style(t, change_style(of));
	table_text(t, change_share(of).text);
	table_text(t, scale_format(change_scale(c), of.before).text);
	table_text(t, scale_format(change_scale(c), of.after).text);
	table_text(t, name);
}

static void print_path_changes(screen *out, const comparison *c, size_t rows)
{
	table t = table_of_changes("kept by");
	size_t shown = 0;
	for (; shown < MIN(rows, c->paths.count) && c->paths.items[shown].bytes.real; shown++) {
		add_change(&t, c, c->paths.items[shown].bytes, c->paths.items[shown].brief_path);
	}
	screen_heading(out, "Changes in who keeps the memory%s", shown ? "" : ": none");
	table_print(&t, out);
}

static void print_changes(screen *out, verdict *v, bool self, size_t rows)
{
	const comparison *c = v->c;
	verdict_sort(v, self);
	table t = table_of_changes("function");
	size_t shown = 0;
	for (size_t i = 0; i < v->functions.count && shown < rows; i++) {
		difference of = self ? v->functions.items[i].self : v->functions.items[i].total;
		if (!difference_shows(of)) {
			continue;
		}
		shown++;
		add_change(&t, c, of, profile_function_name(c->names, v->functions.items[i].function));
	}
	screen_heading(out, "Changes in %s: %s%s", self ? "self" : "total", scale_title(change_scale(c)).text,
		shown ? " (~ marks what noise could explain)" : ", none");
	table_print(&t, out);
}

static void add_both(table *t, scale by, difference of)
{
	if (difference_shows(of)) {
		table_cell(
			t, "%s%s → %s", of.real ? "" : "~ ", scale_format(by, of.before).text, scale_format(by, of.after).text);
	} else {
		table_text(t, scale_format(by, of.after).text);
	}
	table_style(t, change_style(of));
}

static void print_operation_changes(screen *out, const verdict *v, size_t rows)
{
	const comparison *c = v->c;
	size_t count = v->operations.count;
	table t = {0};
	table_column(&t, "calls", COLUMN_NUMBER);
	table_column(&t, "time", COLUMN_NUMBER);
	table_column(&t, "operation", COLUMN_TEXT);
	table_column(&t, "asked for at", COLUMN_TEXT | COLUMN_MOVABLE);
	for (size_t i = 0; i < MIN(rows, count); i++) {
		const operation_change *each = &v->operations.items[i];
		int latest = operation_pair_latest(each->operation);
		add_both(&t, (scale){TYPE_OPERATIONS, .divisor = c->strata.per_request}, each->calls);
		add_both(&t, (scale){TYPE_WALL, .divisor = c->strata.per_request}, each->time);
		amounts_operation(&t, c->sides[latest].p, each->operation->costs[latest]);
		amounts_asker(&t, c->sides[latest].p, each->operation->costs[latest]);
	}
	const char *basis = c->strata.per_request ? "per request" : "in all";
	if (rows < count) {
		screen_heading(out, "Changes in operations: %s, the %zu largest of %zu", basis, rows, count);
	} else {
		screen_heading(out, "Changes in operations: %s%s", basis, count ? "" : ", none beyond noise");
	}
	table_print(&t, out);
}

void print_diff(screen *out, verdict *v, const char *const titles[SIDES], size_t rows)
{
	overview_print(overview_of_diff(v, titles), out);
	if (v->c->sides->type == TYPE_RETAINED) {
		print_path_changes(out, v->c, rows);
		return;
	}
	if (v->c->operations.count) {
		print_operation_changes(out, v, rows);
	} else if (comparison_lists_operations(v->c)) {
		screen_heading(out, "Changes in operations: not measured %s",
			v->c->sides[BEFORE].operations.seen.some ? "after" : "before");
	}
	print_changes(out, v, true, rows);
	print_changes(out, v, false, rows);
}

/* Frees the text. */
static void print_line(screen *out, screen_style style, size_t indent, char *text)
{
	if (text) {
		screen_pad(out, indent);
		screen_add_wrapped(out, style, indent, text);
	}
	free(text);
}

static void print_endpoints_that(screen *out, const char *did, const endpoint_change *first, size_t count, size_t rows)
{
	if (!count) {
		return;
	}
	units_text title = scale_title(change_scale(first->verdict.c));
	if (rows < count) {
		screen_heading(out, "Endpoints that %s: %s, the first %zu of %zu", did, title.text, rows, count);
	} else {
		screen_heading(out, "Endpoints that %s: %s", did, title.text);
	}
	for (const endpoint_change *each = first; each < first + MIN(rows, count); each++) {
		const verdict *v = &each->verdict;
		bool by_code = v->change > 0 && v->c->sides->type != TYPE_OPERATIONS;
		print_line(out, v->change > 0 ? STYLE_BAD : STYLE_GOOD, 2, change_endpoint(each));
		print_line(out, STYLE_PLAIN, 4, by_code ? change_blame(v) : change_operation(v));
	}
}

void print_endpoint_changes(
	screen *out, const comparison *c, const endpoint_changes *each, const char *const titles[SIDES], size_t rows)
{
	overview_print(overview_of_endpoints(c, each, titles), out);
	print_endpoints_that(out, "grew", each->all.items, each->grown, rows);
	print_endpoints_that(out, "fell", each->all.items + each->grown, each->fallen, rows);
}
