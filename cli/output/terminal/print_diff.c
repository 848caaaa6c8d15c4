#include "output/change.h"
#include "output/overview.h"
#include "output/terminal/print.h"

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

void print_diff(screen *out, comparison *c, const char *const titles[SIDES], size_t rows)
{
	overview_print(overview_of_diff(c, titles), out);
	print_changes(out, c, true, rows);
	print_changes(out, c, false, rows);
}
