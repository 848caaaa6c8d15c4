#include <string.h>

#include "analysis/categories.h"
#include "analysis/outline.h"
#include "analysis/owners.h"
#include "analysis/path_tree.h"
#include "analysis/split.h"
#include "output/terminal/amounts.h"
#include "output/terminal/print.h"
#include "store/owner.h"
#include "store/site.h"

#define CALLERS_MAX 5
#define CALLER_SHARE_MIN 0.01

/* The stacks of the type `retained` are paths, and its functions their steps and classes. */
typedef struct {
	const char *tree, *branch, *function, *callers, *callees;
} wording;

static wording words_of(const analysis *a)
{
	if (a->type == TYPE_RETAINED) {
		return (wording){"Paths", "path, which goes on from the row above it", "step or class", "What leads to it",
			"What it leads to"};
	}
	return (wording){
		"Call tree", "function (a › b: a calls b; a » b: through others)", "function", "Its callers", "Its callees"};
}

static scale scale_of(const analysis *a)
{
	return (scale){a->type, a->total, analysis_divisor(a, a->type)};
}

static void print_rest(screen *out, size_t count, size_t rows)
{
	if (rows < count) {
		screen_paragraph(out, NULL, STYLE_DIM, "%zu more; -n sets the number of rows.", count - rows);
	}
}

/* `open` says, for each depth, whether a sibling is still to come. */
static void add_branches(table *t, const outline_row *row, bool *open)
{
	buffer branches = {0};
	open[row->depth] = !row->youngest;
	for (uint32_t depth = 1; depth <= row->depth; depth++) {
		buffer_add_text(&branches, depth < row->depth ? (open[depth] ? "│ " : "  ") : (open[depth] ? "├ " : "└ "));
	}
	table_prefix(t, buffer_text(&branches));
	buffer_free(&branches);
}

/* Unlike a chain of calls, a path needs its middle. Only its classes can go. */
static void add_steps(table *t, const profile *p, const outline_row *row)
{
	ARRAY(function_id) steps = {0};
	function_id below = 0;
	uint32_t links = 0;
	for (stack_id at = row->stack; at; at = profile_stack_parent(p, at)) {
		function_id step = profile_stack_leaf(p, at)->function;
		links += step != below;
		if (links > row->length) {
			break;
		}
		if (links == 1 || links == row->length || profile_function_at(p, step)->kind != SONDE_FUNCTION_CLASS) {
			ARRAY_PUSH(steps, step);
		}
		below = step;
	}
	buffer text = {0};
	while (steps.count) {
		path_add_step(&text, profile_function_name(p, steps.items[--steps.count]), true);
	}
	table_text(t, buffer_text(&text));
	buffer_free(&text);
	ARRAY_FREE(steps);
}

void print_tree(screen *out, const analysis *a, const view *how)
{
	scale by = scale_of(a);
	outline pruned = outline_new(a, view_tree_rows(how), true);
	bool open[SONDE_DEPTH_MAX + 1];
	table t = {0};
	amounts_columns(&t, "total", COLUMN_NUMBER);
	table_column(&t, "self", COLUMN_OPTIONAL);
	table_column(&t, words_of(a).branch, COLUMN_TEXT);
	for (size_t i = 0; i < pruned.rows.count; i++) {
		const outline_row *row = &pruned.rows.items[i];
		amounts_cells(&t, by, row->total);
		table_share(&t, (double) row->self, row->self ? (double) by.whole : 0);
		if (row->crowd) {
			table_cell(&t, "(%s smaller branches)", units_count(row->crowd).text);
			table_style(&t, STYLE_DIM);
		} else if (a->type == TYPE_RETAINED) {
			add_steps(&t, a->p, row);
		} else if (row->length == 1) {
			table_text(&t, site_short_name(a->p, row->first));
		} else {
			table_cell(&t, "%s %s %s", site_short_name(a->p, row->first), row->length == 2 ? "›" : "»",
				site_short_name(a->p, row->last));
		}
		if (!row->crowd && profile_function_at(a->p, row->last)->kind == SONDE_FUNCTION_OPERATION) {
			table_statement(&t);
		}
		add_branches(&t, row, open);
	}
	if (pruned.rows.count) {
		screen_heading(out, "%s: %s, in branches from %.1f%%", words_of(a).tree, scale_title(by).text,
			100 * (double) pruned.least / (double) by.whole);
	}
	table_print(&t, out);
	outline_free(&pruned);
}

void print_categories(screen *out, const analysis *a)
{
	scale by = scale_of(a);
	categories found = categories_new(a->p, &a->data->stacks, types[a->type].measure);
	table t = {0};
	amounts_columns(&t, "total", COLUMN_NUMBER);
	table_column(&t, "category, and the code that asks for it", COLUMN_TEXT);
	ARRAY_EACH (each, found) {
		amounts_cells(&t, by, each->value);
		table_text(&t, category_name(each->kind));
		table_style(&t, STYLE_BOLD);
		for (size_t i = 0; i < MIN(CALLERS_MAX, each->callers.rows.count); i++) {
			const ranking_row *caller = &each->callers.rows.items[i];
			if (!i || (double) caller->self >= CALLER_SHARE_MIN * (double) by.whole) {
				amounts_cells(&t, by, caller->self);
				amounts_site(&t, a->p, (frame_id) caller->key);
				table_prefix(&t, "  ");
			}
		}
	}
	if (found.count) {
		screen_heading(out, "Categories: %s", scale_title(by).text);
	}
	table_print(&t, out);
	categories_free(&found);
}

static void print_splits(screen *out, const analysis *a, const time_splits *splits, size_t rows)
{
	scale by = {TYPE_WALL, profile_total(a->p, TYPE_WALL), analysis_divisor(a, TYPE_WALL)};
	table t = {0};
	amounts_columns(&t, "causes", COLUMN_NUMBER);
	for (split_part part = 0; part < SPLIT_PARTS; part++) {
		table_column(&t, split_title(part), COLUMN_NUMBER);
	}
	table_column(&t, "owner", COLUMN_TEXT);
	for (size_t i = 0; i < MIN(rows, splits->count); i++) {
		const time_split *each = &splits->items[i];
		amounts_cells(&t, by, each->total);
		for (split_part part = 0; part < SPLIT_PARTS; part++) {
			table_text(&t, each->parts[part] ? scale_format(by, (double) each->parts[part]).text : "");
		}
		amounts_name(&t, a->p, each->name);
	}
	table_print(&t, out);
}

void print_owners(screen *out, const analysis *a, size_t rows, bool asked)
{
	time_splits splits = splits_by_owner(a);
	size_t others = 0;
	ARRAY_EACH (each, splits) {
		const char *name = profile_string(a->p, each->name);
		others += strcmp(name, OWNER_APPLICATION) != 0 && strcmp(name, OWNER_ENGINE) != 0;
	}
	if (others || asked) {
		screen_heading(out, "%s: %s%s%s", asked ? "By owner" : "Owners", scale_title(scale_of(a)).text,
			!asked && rows < splits.count ? ", the costliest" : "",
			a->operations.seen.some ? "" : "; SQL and HTTP were not measured");
		print_splits(out, a, &splits, rows);
	}
	if (asked) {
		print_rest(out, splits.count, rows);
	}
	ARRAY_FREE(splits);
}

static void add_key(table *t, const profile *p, view_grouping grouping, uint32_t key)
{
	if (grouping == GROUP_FUNCTION) {
		table_text(t, profile_function_name(p, key));
	} else if (grouping == GROUP_LINE) {
		amounts_site(t, p, key);
	} else {
		amounts_name(t, p, key);
	}
}

static void print_rows(
	screen *out, const analysis *a, const ranking_row *rows, size_t count, view_grouping grouping, const char *title)
{
	scale by = scale_of(a);
	bool nested = grouping != GROUP_LABEL && grouping != GROUP_OPERATION;
	table t = {0};
	if (nested) {
		amounts_columns(&t, "self", COLUMN_NUMBER);
	}
	amounts_columns(&t, "total", COLUMN_NUMBER);
	table_column(&t, title, COLUMN_TEXT | (grouping == GROUP_OPERATION ? COLUMN_WRAPPED : 0));
	for (size_t i = 0; i < count; i++) {
		if (nested) {
			amounts_cells(&t, by, rows[i].self);
		}
		amounts_cells(&t, by, rows[i].total);
		add_key(&t, a->p, grouping, (uint32_t) rows[i].key);
	}
	table_print(&t, out);
}

void print_functions(screen *out, const analysis *a, const view *how)
{
	ranking functions = costs_by_function(&a->calls);
	const ranking_row *rows = functions.rows.items;
	size_t count = MIN(how->rows, functions.rows.count);
	while (count && !rows[count - 1].self) {
		count--;
	}
	screen_heading(out, "Functions by self: %s", scale_title(scale_of(a)).text);
	print_rows(out, a, rows, count, GROUP_FUNCTION, "function");

	bool crowded;
	ranking shown = costs_without_wrappers(&a->calls, &functions, how->rows, &crowded);
	screen_heading(out, "Functions by total: %s%s", scale_title(scale_of(a)).text, crowded ? ", without wrappers" : "");
	print_rows(out, a, shown.rows.items, shown.rows.count, GROUP_FUNCTION, "function");
	ranking_free(&shown);
	ranking_free(&functions);
}

void print_groups(screen *out, const analysis *a, const view *how)
{
	ranking groups = view_groups(how, a);
	size_t count = MIN(how->rows, groups.rows.count);
	const char *title = how->grouping == GROUP_FUNCTION ? words_of(a).function : how->label;
	screen_heading(out, "By %s: %s%s", title, scale_title(scale_of(a)).text, count ? "" : ", none");
	print_rows(out, a, groups.rows.items, count, how->grouping, title);
	print_rest(out, groups.rows.count, how->rows);
	if (a->type == TYPE_RETAINED && how->grouping == GROUP_LABEL) {
		screen_paragraph(out, NULL, STYLE_DIM,
			"A whole heap counts for what was running at its snapshot. -t heap --by endpoint says what allocated it.");
	}
	ranking_free(&groups);
}

static void print_ring(
	screen *out, const analysis *a, const view *how, const char *title, view_grouping keys, ranking ring)
{
	table t = {0};
	amounts_columns(&t, "total", COLUMN_NUMBER);
	table_column(&t, keys == GROUP_LINE && a->type != TYPE_RETAINED ? "line" : words_of(a).function, COLUMN_TEXT);
	for (size_t i = 0; i < MIN(how->rows, ring.rows.count); i++) {
		amounts_cells(&t, scale_of(a), ring.rows.items[i].total);
		add_key(&t, a->p, keys, (uint32_t) ring.rows.items[i].key);
	}
	if (ring.rows.count) {
		screen_heading(out, "%s", title);
	}
	table_print(&t, out);
	ranking_free(&ring);
}

void print_neighbours(screen *out, const analysis *a, const view *how)
{
	ranking functions = costs_by_function(&a->calls);
	ranking_row own = ranking_get(&functions, how->function);
	ranking_free(&functions);
	wording words = words_of(a);
	screen_heading(out, "One %s: %s", words.function, scale_title(scale_of(a)).text);
	print_rows(out, a, &own, 1, GROUP_FUNCTION, words.function);
	print_ring(out, a, how, words.callers, GROUP_LINE, costs_of_callers(&a->calls, how->function));
	print_ring(out, a, how, words.callees, GROUP_FUNCTION, costs_of_callees(&a->calls, how->function));
	if (a->type != TYPE_RETAINED) {
		print_ring(out, a, how, "Its lines", GROUP_LINE, costs_of_lines(&a->calls, how->function));
	}
}

void print_no_paths(screen *out, const analysis *a)
{
	if (a->data->retentions.count) {
		screen_heading(out, "No path matches the filters.");
	} else {
		screen_heading(out, "There is no snapshot of who keeps the memory. 'sonde heap' asks running workers for one.");
	}
}
