#include "output/page/series.h"

/* A growing series is merged at this size, and resampled if that does not halve it. */
#define GROWING_CELLS_MAX 2000000

static void pick_point(html_resampler *resampler)
{
	resampler->point = (int64_t) (erand48(resampler->random) * (double) resampler->quantum);
}

static int64_t resample(html_resampler *resampler, int64_t value)
{
	int64_t quantum = resampler->quantum;
	int64_t end = resampler->position + value;
	int64_t points = resampler->position <= resampler->point && resampler->point < end;
	if (end >= quantum) {
		pick_point(resampler);
		points += end / quantum - 1 + (resampler->point < end % quantum);
		end %= quantum;
	}
	resampler->position = end;
	return points * quantum;
}

static double total_of(const html_cells *cells)
{
	double total = 0;
	for (size_t i = 0; i < cells->count; i++) {
		total += (double) cells->items[i].value;
	}
	return total;
}

/* Resamples the cells in place to about `limit`. Returns the resampler, to go on with. */
static html_resampler thin(html_cells *cells, size_t limit)
{
	/* The seed is fixed, so that the same recordings give the same page. */
	html_resampler resampler = {(int64_t) (total_of(cells) / (double) limit) + 1, .random = {7, 11, 13}};
	pick_point(&resampler);
	size_t kept = 0;
	for (size_t i = 0; i < cells->count; i++) {
		html_cell cell = cells->items[i];
		cell.value = resample(&resampler, cell.value);
		if (cell.value > 0) {
			cells->items[kept++] = cell;
		}
	}
	cells->count = kept;
	return resampler;
}

static int compare_cells(const void *left, const void *right)
{
	const html_cell *a = left;
	const html_cell *b = right;
	if (a->stack != b->stack) {
		return COMPARE(a->stack, b->stack);
	}
	return a->labels != b->labels ? COMPARE(a->labels, b->labels) : COMPARE(a->slot, b->slot);
}

static void merge(html_series *series)
{
	ARRAY_SORT(series->cells, compare_cells);
	html_cell *cells = series->cells.items;
	size_t kept = 0;
	for (size_t i = 0; i < series->cells.count; i++) {
		if (kept > 0 && compare_cells(&cells[kept - 1], &cells[i]) == 0) {
			cells[kept - 1].value += cells[i].value;
		} else {
			cells[kept++] = cells[i];
		}
	}
	series->cells.count = kept;
}

void html_series_add(html_series *series, const html_axis *axis, html_cell cell)
{
	if (cell.value > 0 && series->resampler.quantum > 0) {
		cell.value = resample(&series->resampler, cell.value);
	}
	if (cell.value <= 0) {
		return;
	}
	cell.slot = axis ? html_axis_floor(axis, cell.slot) : cell.slot;
	size_t count = series->cells.count;
	if (count > 0 && compare_cells(&series->cells.items[count - 1], &cell) == 0) {
		series->cells.items[count - 1].value += cell.value;
		return;
	}
	ARRAY_PUSH(series->cells, cell);
	if (series->cells.count == GROWING_CELLS_MAX) {
		for (size_t i = 0; axis && i < series->cells.count; i++) {
			series->cells.items[i].slot = html_axis_floor(axis, series->cells.items[i].slot);
		}
		merge(series);
		if (series->cells.count > GROWING_CELLS_MAX / 2) {
			series->resampler = thin(&series->cells, GROWING_CELLS_MAX / 2);
		}
	}
}

void html_series_weigh(const html_series *series, html_contexts *contexts)
{
	double total = total_of(&series->cells);
	for (size_t i = 0; i < series->cells.count; i++) {
		html_contexts_weigh(contexts, series->cells.items[i].labels, (double) series->cells.items[i].value / total);
	}
}

void html_series_settle(html_series *series, const html_axis *axis, const html_tree *tree, html_contexts *contexts)
{
	for (size_t i = 0; i < series->cells.count; i++) {
		html_cell *cell = &series->cells.items[i];
		cell->stack = tree->ranks[cell->stack];
		cell->labels = html_contexts_id(contexts, cell->labels);
		cell->slot = axis ? html_axis_bucket(axis, cell->slot) : cell->slot;
	}
	merge(series);
}

void html_series_fit(html_series *series, size_t limit, html_tree *tree)
{
	series->shown.count = 0;
	for (size_t i = 0; i < series->cells.count; i++) {
		ARRAY_PUSH(series->shown, series->cells.items[i]);
	}
	series->quantum = series->shown.count > limit ? thin(&series->shown, limit).quantum : series->resampler.quantum;
	for (size_t i = 0; i < series->shown.count; i++) {
		html_tree_use(tree, tree->ranked[series->shown.items[i].stack]);
	}
}

static int64_t common_divisor(const html_series *series)
{
	int64_t divisor = 0;
	for (size_t i = 0; i < series->shown.count; i++) {
		for (int64_t other = series->shown.items[i].value; other > 0;) {
			int64_t rest = divisor % other;
			divisor = other;
			other = rest;
		}
	}
	return divisor > 0 ? divisor : 1;
}

void html_series_write(const html_series *series, const char *name, const html_tree *tree, html_page *page)
{
	const html_cell *cells = series->shown.items;
	size_t count = series->shown.count;
	int64_t divisor = common_divisor(series);
	buffer_printf(&page->json, "\"%s\":%lld,", name, (long long) divisor);

	uint32_t previous = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t stack = tree->stack_ids[tree->ranked[cells[i].stack]];
		html_page_number(page, stack - previous);
		previous = stack;
	}
	html_page_end_column(page, name, "step");
	HTML_PAGE_COLUMN(page, name, "context", i, count, cells[i].labels);
	HTML_PAGE_COLUMN(page, name, "slot", i, count, cells[i].slot);
	HTML_PAGE_COLUMN(page, name, "value", i, count, cells[i].value / divisor);
}

void html_series_free(html_series *series)
{
	ARRAY_FREE(series->cells);
	ARRAY_FREE(series->shown);
}
