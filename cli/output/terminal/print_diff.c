#include "output/terminal/print_diff.h"

#include "analysis/operation_changes.h"
#include "output/change.h"
#include "output/diff_overview.h"

static void print_changes(screen *out, comparison *c, bool self, size_t rows)
{
	comparison_sort(c, self);
	table t = {0};
	table_column(&t, "change", COLUMN_NUMBER);
	table_column(&t, "%", COLUMN_NUMBER);
	table_column(&t, "before", COLUMN_OPTIONAL);
	table_column(&t, "after", COLUMN_OPTIONAL);
	table_column(&t, "function", COLUMN_TEXT);
	size_t shown = 0;
	for (size_t i = 0; i < c->functions.count && shown < rows; i++) {
		difference of = self ? c->functions.items[i].self : c->functions.items[i].total;
		if (!difference_shows(of)) {
			continue;
		}
		shown++;
		table_cell(&t, "%s%s", of.real ? "" : "~ ", change_amount(c, of).text);
		table_style(&t, change_style(of));
		table_text(&t, change_share(of).text);
		table_text(&t, scale_format(change_scale(c), of.before).text);
		table_text(&t, scale_format(change_scale(c), of.after).text);
		table_text(&t, profile_function_name(c->names, c->functions.items[i].function));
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

static void print_operation_changes(screen *out, const comparison *c, size_t rows)
{
	operation_changes changes = operation_changes_new(c);
	size_t count = changes.all.count;
	table t = {0};
	table_column(&t, "calls", COLUMN_NUMBER);
	table_column(&t, "time", COLUMN_NUMBER);
	table_column(&t, "operation", COLUMN_TEXT);
	table_column(&t, "asked for at", COLUMN_TEXT | COLUMN_MOVABLE);
	for (size_t i = 0; i < MIN(rows, count); i++) {
		const operation_change *each = &changes.all.items[i];
		int latest = each->costs[AFTER] ? AFTER : BEFORE;
		add_both(&t, (scale){TYPE_OPERATIONS, .divisor = changes.per_request}, each->calls);
		add_both(&t, (scale){TYPE_WALL, .divisor = changes.per_request}, each->time);
		amounts_operation(&t, c->sides[latest].p, each->costs[latest]);
		amounts_asker(&t, c->sides[latest].p, each->costs[latest]);
	}
	const char *basis = changes.per_request ? "per request" : "in all";
	if (rows < count) {
		screen_heading(out, "Changes in operations: %s, the %zu largest of %zu", basis, rows, count);
	} else {
		screen_heading(out, "Changes in operations: %s%s", basis, count ? "" : ", none beyond noise");
	}
	table_print(&t, out);
	ARRAY_FREE(changes.all);
}

static void print_operations_of_diff(screen *out, const comparison *c, size_t rows)
{
	const operation_costs *old = &c->sides[BEFORE].operations, *new = &c->sides[AFTER].operations;
	if (!operation_costs_bear_on(c->sides->type) || (!old->all.count && !new->all.count)) {
		return;
	}
	if (old->seen.some && new->seen.some) {
		print_operation_changes(out, c, rows);
	} else {
		screen_heading(out, "Changes in operations: not measured %s", old->seen.some ? "after" : "before");
	}
}

void print_diff(screen *out, comparison *c, const char *const titles[SIDES], size_t rows)
{
	overview_print(overview_of_diff(c, titles), out);
	print_operations_of_diff(out, c, rows);
	print_changes(out, c, true, rows);
	print_changes(out, c, false, rows);
}
