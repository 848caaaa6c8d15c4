#include "output/terminal/amounts.h"
#include "output/terminal/print.h"

#define SITES_MAX 5

static void add_columns(table *t)
{
	table_column(t, "calls", COLUMN_NUMBER);
	table_column(t, "time", COLUMN_NUMBER);
	table_column(t, "max", COLUMN_NUMBER);
	table_column(t, "failed", COLUMN_NUMBER);
}

static void add_sums(table *t, const analysis *a, int64_t count, int64_t time)
{
	int64_t divisor = analysis_divisor(a, TYPE_OPERATIONS);
	table_text(t, scale_format((scale){TYPE_OPERATIONS, .divisor = divisor}, (double) count).text);
	table_text(t, scale_format((scale){TYPE_WALL, .divisor = divisor}, (double) time).text);
}

static void add_figures(table *t, const analysis *a, const operation_cost *cost)
{
	const coverage *seen = &a->operations.seen;
	add_sums(t, a, cost->count, cost->time);
	table_text(t, cost->most && (seen->served || seen->scripts > 1) ? units_count(cost->most).text : "");
	if (cost->errors && cost->errors < cost->count / 1000) {
		table_text(t, "<0.1%");
	} else {
		table_share(t, (double) cost->errors, cost->errors ? (double) MAX(cost->count, cost->errors) : 0);
	}
	table_style(t, STYLE_BAD);
}

static void print_heading(screen *out, const analysis *a, size_t rows)
{
	const char *basis = analysis_divisor(a, TYPE_OPERATIONS) ? "per request" : "in all";
	size_t count = a->operations.all.count;
	if (rows < count) {
		screen_heading(out, "Operations: %s, the %zu of %zu with the most %s", basis, rows, count,
			a->type == TYPE_OPERATIONS ? "calls" : "time");
	} else {
		screen_heading(out, "Operations: %s", basis);
	}
}

void print_operations(screen *out, const analysis *a, size_t rows)
{
	ranking order = operation_costs_rank(&a->operations, a->type);
	table t = {0};
	add_columns(&t);
	table_column(&t, "operation", COLUMN_TEXT);
	table_column(&t, "asked for at", COLUMN_TEXT | COLUMN_MOVABLE);
	for (size_t i = 0; i < MIN(rows, order.rows.count); i++) {
		const operation_cost *cost = &a->operations.all.items[order.rows.items[i].key];
		add_figures(&t, a, cost);
		amounts_operation(&t, a->p, cost);
		amounts_asker(&t, a->p, cost);
	}
	if (order.rows.count) {
		print_heading(out, a, rows);
	}
	table_print(&t, out);
	ranking_free(&order);
}

static void add_blanks(table *t, size_t count)
{
	while (count--) {
		table_text(t, "");
	}
}

static void add_sites(table *t, const analysis *a, const ranking *sites)
{
	for (size_t i = 0; i < MIN(SITES_MAX + 1, sites->rows.count); i++) {
		const ranking_row *site = &sites->rows.items[i];
		bool stands_for_rest = i == SITES_MAX && i + 1 < sites->rows.count;
		if (sites->rows.count > 1 && !stands_for_rest) {
			add_sums(t, a, site->self, site->total);
		} else {
			add_blanks(t, 2);
		}
		add_blanks(t, 2);
		if (stands_for_rest) {
			table_cell(t, "and %zu more, which --json lists", sites->rows.count - i);
		} else {
			amounts_site(t, a->p, (frame_id) site->key);
		}
		table_prefix(t, i < MIN(SITES_MAX, sites->rows.count - 1) ? "├ " : "└ ");
		table_style(t, STYLE_DIM);
	}
}

void print_operations_in_full(screen *out, const analysis *a, size_t rows)
{
	ranking order = operation_costs_rank(&a->operations, a->type);
	table t = {0};
	add_columns(&t);
	table_column(&t, "operation, and the lines that ask for it", COLUMN_TEXT | COLUMN_WRAPPED);
	for (size_t i = 0; i < MIN(rows, order.rows.count); i++) {
		const operation_cost *cost = &a->operations.all.items[order.rows.items[i].key];
		add_figures(&t, a, cost);
		amounts_operation(&t, a->p, cost);
		add_sites(&t, a, &cost->sites);
	}
	print_heading(out, a, rows);
	table_print(&t, out);
	ranking_free(&order);
}
