/* Reads the recordings once, and coarsens what it found until the page is small enough. */
#include "output/page/html.h"

#include <stdio.h>
#include <string.h>

#include "output/page/charts.h"
#include "output/page/facts.h"
#include "output/page/snapshots.h"
#include "output/page/source.h"
#include "output/page/usage.h"

/* The cells of each series, at first. All other budgets follow it. */
#define CELLS_MAX 300000
#define CELLS_MIN 16
#define SUMS_MAX 100000
#define SOURCE_ROOM_MIN 1500000

typedef struct {
	profile *p;
	const query *what;
	html_axis axis;
	html_series flows[TYPE_COUNT]; /* wall is cpu and wait, and the heap's types are in `snapshots` */
	html_series sums[TYPE_COUNT]; /* the flows without stacks, which stay exact when those are resampled */
	html_series request_counts;
	html_snapshots live, peaks;
	html_usage usage;
	html_charts charts;
	map threads; /* in the current process: the thread's dense id + 1 */
	uint32_t thread_count;
	html_contexts contexts;
	html_tree tree;
} report;

static html_series *series_of(report *r, profile_type type)
{
	return type == TYPE_HEAP ? &r->live.series : type == TYPE_HEAP_PEAK ? &r->peaks.series : &r->flows[type];
}

/* Requests and events may reach beyond --since and --until. */
static int64_t include_time(report *r, int64_t time)
{
	const filter *only = &r->what->filter;
	time = only->until && time >= only->until ? only->until - 1 : time;
	time = time < only->since ? only->since : time;
	html_axis_include(&r->axis, time);
	return time;
}

static void add_cell(report *r, profile_type type, html_cell cell)
{
	html_series_add(&r->flows[type], &r->axis, cell);
	cell.stack = 0;
	html_series_add(&r->sums[type], &r->axis, cell);
}

/* Spreads a sample over the buckets of the time that it stands for. */
static void add_time(report *r, profile_type type, const profile_sample *sample)
{
	int64_t left = sample->values[TYPE_WALL];
	int64_t start = sample->time - left;
	start = sample->request && sample->request->start > start ? sample->request->start : start;
	start = include_time(r, start);
	for (int64_t end = include_time(r, sample->time - 1) + 1; left > 0;) {
		int64_t bucket = html_axis_floor(&r->axis, end - 1);
		int64_t part = bucket > start && end - bucket < left ? end - bucket : left;
		add_cell(r, type, (html_cell){sample->stack, sample->labels, bucket, part});
		left -= part;
		end = bucket;
	}
}

static void on_sample(void *context, const profile_sample *sample)
{
	static const profile_type counted[] = {TYPE_ALLOC, TYPE_ALLOC_COUNT, TYPE_EXCEPTIONS};
	report *r = context;
	if (sample->values[TYPE_WALL] > 0) {
		add_time(r, sample->kind == SAMPLE_CPU ? TYPE_CPU : TYPE_WAIT, sample);
		html_charts_add_sample(&r->charts, &r->axis, sample);
		return;
	}
	for (size_t i = 0; i < COUNT_OF(counted); i++) {
		if (sample->values[counted[i]] > 0) {
			html_cell cell = {sample->stack, sample->labels, include_time(r, sample->time), sample->values[counted[i]]};
			add_cell(r, counted[i], cell);
		}
	}
}

static void on_request(void *context, const profile_request *request)
{
	report *r = context;
	include_time(r, request->start + request->duration - 1);
	html_series_add(&r->request_counts, &r->axis, (html_cell){0, request->labels, include_time(r, request->start), 1});
	html_charts_add_request(&r->charts, &r->axis, request);
}

static void on_event(void *context, const profile_event *event)
{
	report *r = context;
	if (event->kind == SONDE_EVENT_FATAL && strcmp(profile_string(r->p, event->text), "memory limit") == 0) {
		include_time(r, event->start);
		html_usage_add_death(&r->usage, event);
	}
	if (event->request) {
		include_time(r, event->request->start);
		html_charts_add_event(&r->charts, &r->axis, event);
	}
}

static void on_heap(void *context, const profile_heap *heap)
{
	report *r = context;
	uint64_t *known = map_at(&r->threads, heap->thread);
	*known = *known ? *known : ++r->thread_count;
	uint32_t thread = (uint32_t) *known - 1;
	include_time(r, heap->time);
	html_usage_add(&r->usage, &r->axis, heap, thread);
	html_snapshots_add(heap->kind == SONDE_HEAP_LIVE ? &r->live : &r->peaks, &r->axis, heap, thread);
}

static void on_process_end(void *context, const profile_segment *last)
{
	report *r = context;
	map_free(&r->threads);
	html_charts_end_process(&r->charts, &r->axis);
}

static void settle(report *r)
{
	if (r->axis.width == 0) {
		html_axis_include(&r->axis, r->p->segments.count > 0 ? r->p->segments.items[0]->start : 0);
	}
	html_snapshots_settle(&r->live, &r->axis, &r->contexts);
	html_snapshots_settle(&r->peaks, &r->axis, &r->contexts);
	html_usage_settle(&r->usage, &r->axis, &r->contexts);
	html_charts_settle(&r->charts, &r->axis, &r->contexts);
	html_series_weigh(&r->request_counts, &r->contexts);
	for (profile_type type = TYPE_CPU; type < TYPE_COUNT; type++) {
		html_series_weigh(&r->sums[type], &r->contexts);
	}
	html_contexts_choose(&r->contexts);

	html_tree_init(&r->tree, r->p);
	html_series_settle(&r->request_counts, &r->axis, &r->tree, &r->contexts);
	for (profile_type type = TYPE_CPU; type < TYPE_COUNT; type++) {
		html_series *series = series_of(r, type);
		html_series_settle(series, series == &r->flows[type] ? &r->axis : NULL, &r->tree, &r->contexts);
		html_series_settle(&r->sums[type], &r->axis, &r->tree, &r->contexts);
	}
}

static void fit(report *r, size_t cells)
{
	html_tree_clear(&r->tree);
	for (profile_type type = TYPE_CPU; type < TYPE_COUNT; type++) {
		html_series_fit(series_of(r, type), type == TYPE_CPU || type == TYPE_WAIT ? cells : cells / 2, &r->tree);
		html_series_fit(&r->sums[type], SUMS_MAX, &r->tree);
	}
	html_series_fit(&r->request_counts, SUMS_MAX, &r->tree);
	html_charts_fit(&r->charts, cells / 2, &r->tree);
	html_usage_use_stacks(&r->usage, &r->tree);
	html_tree_number(&r->tree);
}

static void write_series(report *r, html_page *page)
{
	buffer quanta = {0};
	bool sums_rough = r->request_counts.quantum > 0;
	buffer_add_text(&page->json, "\"quanta\":{");
	html_series_write(&r->request_counts, "requests", &r->tree, page);
	for (profile_type type = TYPE_CPU; type < TYPE_COUNT; type++) {
		const html_series *series = series_of(r, type);
		html_series_write(series, type_name(type), &r->tree, page);
		if (series->quantum > 0 && r->sums[type].shown.count > 0) {
			char name[32];
			snprintf(name, sizeof(name), "%s.sum", type_name(type));
			html_series_write(&r->sums[type], name, &r->tree, page);
		}
		sums_rough = sums_rough || r->sums[type].quantum > 0;
		if (series->quantum > 0) {
			buffer_printf(&quanta, "%s%s for %s", quanta.length ? ", " : "", type_format(type, series->quantum).text,
				type_name(type));
		}
	}
	html_json_close(&page->json, '}');
	if (quanta.length > 0) {
		html_page_note(page,
			"Stacks were resampled at random, without bias, in steps of %s. Values of only a few steps are rough.",
			quanta.data);
	}
	if (sums_rough) {
		html_page_note(page, "The time strip, and the totals of a selection, were resampled too.");
	}
	buffer_free(&quanta);
}

static void write_data(report *r, html_page *page)
{
	const html_axis *axis = &r->axis;
	buffer_printf(&page->json,
		"\"mode\":\"report\",\"type\":\"%s\",\"start\":%lld,\"bucketWidth\":%lld,\"bucketCount\":%lld,",
		type_name(r->what->type), (long long) (html_axis_floor(axis, axis->first) / NS_PER_MS), (long long) axis->width,
		(long long) html_axis_bucket(axis, axis->last) + 1);
	html_facts_write(r->p, r->what, page);
	html_tree_write(&r->tree, page);
	write_series(r, page);
	html_snapshots_write(&r->live, type_name(TYPE_HEAP), axis, &r->contexts, page);
	html_snapshots_write(&r->peaks, type_name(TYPE_HEAP_PEAK), axis, &r->contexts, page);
	html_usage_write(&r->usage, axis, &r->tree, &r->contexts, page);
	html_charts_write(&r->charts, axis, &r->tree, &r->contexts, page);
	html_contexts_write(&r->contexts, page);
}

/* Returns the page's size. */
static size_t write_within(report *r, size_t room, html_page *page)
{
	for (size_t cells = CELLS_MAX;; cells = cells * 3 / 4) {
		fit(r, cells);
		if (r->tree.stacks.count <= HTML_TREE_STACKS_MAX || cells < CELLS_MIN) {
			write_data(r, page);
			size_t size = html_page_pack(page);
			if (size <= room || cells < CELLS_MIN) {
				return size;
			}
			html_page_free(page);
		}
	}
}

static void write_source(report *r, const html_options *options, size_t room, html_page *page)
{
	double *weights = memory_alloc(r->tree.stacks.count, sizeof(*weights));
	for (profile_type type = TYPE_CPU; type < TYPE_COUNT; type++) {
		const html_series *series = series_of(r, type);
		double total = (double) r->p->summary.totals[type] + 1;
		for (size_t i = 0; i < series->shown.count; i++) {
			const html_cell *cell = &series->shown.items[i];
			weights[r->tree.stack_ids[r->tree.ranked[cell->stack]]] += (double) cell->value / total;
		}
	}
	html_source_write(&r->tree, weights, options, room, page);
	free(weights);
}

static void free_report(report *r)
{
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		html_series_free(&r->flows[type]);
		html_series_free(&r->sums[type]);
	}
	html_series_free(&r->request_counts);
	html_snapshots_free(&r->live);
	html_snapshots_free(&r->peaks);
	html_usage_free(&r->usage);
	html_charts_free(&r->charts);
	map_free(&r->threads);
	html_contexts_free(&r->contexts);
	html_tree_free(&r->tree);
	profile_free(r->p);
}

bool html_write_report(const char *path, const query *what, const html_options *options)
{
	report r = {.p = profile_new(), .what = what};
	r.contexts.names = r.p;
	profile_visitor visitor = {.context = &r,
		.sample = on_sample,
		.request = on_request,
		.event = on_event,
		.heap = on_heap,
		.process_end = on_process_end};
	bool done = query_read(what, r.p, &visitor);
	if (done) {
		html_page page = {0};
		settle(&r);
		size_t size = write_within(&r, HTML_PAGE_SIZE_MAX - (options->source ? SOURCE_ROOM_MIN : 0), &page);
		if (options->source) {
			write_source(&r, options, size < HTML_PAGE_SIZE_MAX ? HTML_PAGE_SIZE_MAX - size : 0, &page);
		}
		done = html_page_write(&page, path);
		html_page_free(&page);
	}
	free_report(&r);
	return done;
}
