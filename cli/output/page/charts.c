#include "output/page/charts.h"

#define NO_CHART UINT64_MAX
#define SLOWEST 100
#define ENDPOINTS_MAX 200
/* The very slowest requests are the ones that get opened, so they keep more detail. */
#define DETAILED 10
#define SLICES_MAX 5000

/* Times count from the request's start. */
typedef struct {
	int64_t start, end;
	stack_id stack;
	profile_sample_kind kind;
} slice;

typedef struct {
	int64_t start, duration, count;
	string_id text;
	int kind;
} chart_event;

typedef struct html_chart {
	profile_request request;
	ARRAY(slice) slices;
	ARRAY(chart_event) events;
	int64_t gc_time, compile_time;
	bool coarsened;
} html_chart;

static bool raise_bar(map *bars, uint64_t key, int64_t duration)
{
	uint64_t *bar = map_at(bars, key);
	bool beaten = (uint64_t) duration >= *bar;
	*bar = beaten ? (uint64_t) duration + 1 : *bar;
	return beaten;
}

static bool slowest_of_bucket(html_charts *charts, const html_axis *axis, const profile_request *request)
{
	return raise_bar(&charts->bucket_bars, (uint64_t) html_axis_floor(axis, request->start), request->duration);
}

/* A request's last state is known from its first sample on, so only the likely ones need keep their samples. */
static html_chart *chart_of(html_charts *charts, const html_axis *axis, const profile_request *request)
{
	if (!request) {
		return NULL;
	}
	uint64_t *index = map_at(&charts->in_process, request->id);
	if (*index == 0) {
		bool leads_endpoint = raise_bar(&charts->endpoint_bars, request->endpoint, request->duration);
		bool leads_bucket = slowest_of_bucket(charts, axis, request);
		*index = NO_CHART;
		if (leads_endpoint || leads_bucket || request->duration >= charts->bar) {
			html_chart *chart = memory_alloc(1, sizeof(*chart));
			chart->request = *request;
			ARRAY_PUSH(charts->all, chart);
			*index = charts->all.count;
		}
	}
	return *index == NO_CHART ? NULL : charts->all.items[*index - 1];
}

void html_charts_add_request(html_charts *charts, const html_axis *axis, const profile_request *request)
{
	chart_of(charts, axis, request);
}

void html_charts_add_sample(html_charts *charts, const html_axis *axis, const profile_sample *sample)
{
	html_chart *chart = chart_of(charts, axis, sample->request);
	if (chart) {
		int64_t end = sample->time - chart->request.start;
		ARRAY_PUSH(chart->slices, (slice){end - sample->values[TYPE_WALL], end, sample->stack, sample->kind});
	}
}

void html_charts_add_event(html_charts *charts, const html_axis *axis, const profile_event *event)
{
	bool compiles = event->kind == SONDE_EVENT_COMPILE || event->kind == SONDE_EVENT_EVAL;
	bool shown = compiles || event->kind == SONDE_EVENT_GC || event->kind == SONDE_EVENT_FATAL;
	html_chart *chart = shown ? chart_of(charts, axis, event->request) : NULL;
	if (chart) {
		int64_t start = event->start - chart->request.start;
		ARRAY_PUSH(chart->events, (chart_event){start, event->duration, event->count, event->text, event->kind});
		chart->compile_time += compiles ? event->duration : 0;
		chart->gc_time += event->kind == SONDE_EVENT_GC ? event->duration : 0;
	}
}

static void free_chart(html_chart *chart)
{
	ARRAY_FREE(chart->slices);
	ARRAY_FREE(chart->events);
	free(chart);
}

static int slowest_first(const void *left, const void *right)
{
	const profile_request *a = &(*(html_chart *const *) left)->request;
	const profile_request *b = &(*(html_chart *const *) right)->request;
	return a->duration != b->duration ? COMPARE(b->duration, a->duration) : COMPARE(a->start, b->start);
}

static void prune(html_charts *charts, const html_axis *axis)
{
	ARRAY_SORT(charts->all, slowest_first);
	map_free(&charts->endpoint_bars);
	map_free(&charts->bucket_bars);
	size_t kept = 0;
	for (size_t i = 0; i < charts->all.count; i++) {
		html_chart *chart = charts->all.items[i];
		bool leads_endpoint = raise_bar(&charts->endpoint_bars, chart->request.endpoint, chart->request.duration) &&
			charts->endpoint_bars.count <= ENDPOINTS_MAX;
		bool leads_bucket = slowest_of_bucket(charts, axis, &chart->request);
		if (i == SLOWEST - 1) {
			charts->bar = chart->request.duration + 1;
		}
		if (i < SLOWEST || leads_endpoint || leads_bucket) {
			charts->all.items[kept++] = chart;
		} else {
			free_chart(chart);
		}
	}
	charts->all.count = charts->count_after_pruning = kept;
}

void html_charts_end_process(html_charts *charts, const html_axis *axis)
{
	map_free(&charts->in_process);
	if (charts->all.count > 2 * charts->count_after_pruning + SLOWEST) {
		prune(charts, axis);
	}
}

static int earliest_first(const void *left, const void *right)
{
	const slice *a = left;
	const slice *b = right;
	return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->start, b->start);
}

/* Fatal errors take no time, and must outlast any cut. */
static int weightiest_first(const void *left, const void *right)
{
	const chart_event *a = left;
	const chart_event *b = right;
	int fatal = COMPARE(b->kind == SONDE_EVENT_FATAL, a->kind == SONDE_EVENT_FATAL);
	return fatal ? fatal : COMPARE(b->duration, a->duration);
}

/* Puts a slice after the first `count`, or lengthens the last of them. Returns their new number. */
static size_t append_slice(slice *slices, size_t count, slice next)
{
	slice *last = count > 0 ? &slices[count - 1] : NULL;
	if (last && last->end == next.start && last->stack == next.stack && last->kind == next.kind) {
		last->end = next.end;
		return count;
	}
	slices[count] = next;
	return count + 1;
}

/* A sample's duration is measured, but its place is only about right. So each keeps its duration and follows the one
 * before, unless that is further from its own time than chance explains. */
static void line_up(html_chart *chart)
{
	ARRAY_SORT(chart->slices, earliest_first);
	double sampled = 0;
	for (size_t i = 0; i < chart->slices.count; i++) {
		sampled += (double) (chart->slices.items[i].end - chart->slices.items[i].start);
	}
	/* Where a filter or a loss has taken samples away, gaps are real. */
	int64_t slack = sampled > 0.9 * (double) chart->request.duration ? 100 * NS_PER_MS : 0;

	size_t kept = 0;
	int64_t reached = 0;
	for (size_t i = 0; i < chart->slices.count; i++) {
		slice next = chart->slices.items[i];
		int64_t duration = next.end - next.start;
		next.start = next.start - reached <= slack + duration / 2 ? reached : next.start;
		next.end = next.start + duration < chart->request.duration ? next.start + duration : chart->request.duration;
		if (next.end > next.start) {
			kept = append_slice(chart->slices.items, kept, next);
			reached = next.end;
		}
	}
	chart->slices.count = kept;
}

void html_charts_settle(html_charts *charts, const html_axis *axis, html_contexts *contexts)
{
	prune(charts, axis);
	for (size_t i = 0; i < charts->all.count; i++) {
		html_chart *chart = charts->all.items[i];
		line_up(chart);
		ARRAY_SORT(chart->events, weightiest_first);
		html_contexts_weigh(contexts, chart->request.labels, 1.0 / (double) charts->all.count);
	}
}

/* Cuts the request into equal steps, each of which shows the slice at its middle. */
static void coarsen(html_chart *chart, size_t steps)
{
	int64_t step = chart->request.duration / (int64_t) steps + 1;
	size_t kept = 0;
	for (size_t i = 0; i < chart->slices.count; i++) {
		slice next = chart->slices.items[i];
		next.start = (next.start + step / 2) / step * step;
		next.end = (next.end + step / 2) / step * step;
		if (next.end > next.start) {
			kept = append_slice(chart->slices.items, kept, next);
		}
	}
	chart->slices.count = kept;
}

void html_charts_fit(html_charts *charts, size_t limit, html_tree *tree)
{
	for (size_t i = 0; i < charts->all.count; i++) {
		html_chart *chart = charts->all.items[i];
		size_t share = limit / 2 / (i < DETAILED ? DETAILED : charts->all.count) + 1;
		share = share < SLICES_MAX ? share : SLICES_MAX;
		if (chart->slices.count > share) {
			coarsen(chart, share);
			chart->coarsened = true;
		}
		if (chart->events.count > share / 4 + 1) {
			chart->events.count = share / 4 + 1;
			chart->coarsened = true;
		}
		for (size_t at = 0; at < chart->slices.count; at++) {
			html_tree_use(tree, chart->slices.items[at].stack);
		}
	}
}

static void write_events(const html_chart *chart, const profile *names, buffer *json)
{
	buffer_add_text(json, "\"events\":[");
	for (size_t i = 0; i < chart->events.count; i++) {
		const chart_event *event = &chart->events.items[i];
		const char *kind = event->kind == SONDE_EVENT_GC ? "gc"
			: event->kind == SONDE_EVENT_FATAL           ? "fatal"
														 : "compile";
		buffer_printf(json, "{\"kind\":\"%s\",\"start\":%lld,\"duration\":%lld,\"count\":%lld,\"text\":", kind,
			(long long) event->start, (long long) event->duration, (long long) event->count);
		html_json_text(json, event->kind == SONDE_EVENT_EVAL ? "eval" : profile_string(names, event->text));
		html_json_close(json, '}');
	}
	html_json_close(json, ']');
}

/* One column serves all charts, because a slice's four numbers are read together. */
static void write_slices(const html_chart *chart, const html_tree *tree, html_page *page)
{
	int64_t reached = 0;
	for (size_t i = 0; i < chart->slices.count; i++) {
		const slice *next = &chart->slices.items[i];
		html_page_number(page, next->start / NS_PER_US - reached);
		html_page_number(page, next->end / NS_PER_US - next->start / NS_PER_US);
		html_page_number(page, tree->stack_ids[next->stack]);
		html_page_number(page, next->kind);
		reached = next->end / NS_PER_US;
	}
}

void html_charts_write(
	const html_charts *charts, const html_axis *axis, const html_tree *tree, html_contexts *contexts, html_page *page)
{
	buffer *json = &page->json;
	size_t slices = 0;
	size_t coarsened = 0;
	buffer_add_text(json, "\"requests\":[");
	for (size_t i = 0; i < charts->all.count; i++) {
		const html_chart *chart = charts->all.items[i];
		const profile_request *request = &chart->request;
		buffer_printf(json,
			"{\"context\":%u,\"start\":%lld,\"duration\":%lld,\"cpu\":%lld,\"gc\":%lld,\"compile\":%lld,\"memory\":%"
			"lld,"
			"\"status\":%u,\"pid\":%llu,\"finished\":%s,\"coarsened\":%s,\"firstSlice\":%zu,\"sliceCount\":%zu,",
			html_contexts_id(contexts, request->labels),
			(long long) (request->start - html_axis_floor(axis, axis->first)), (long long) request->duration,
			(long long) request->cpu, (long long) chart->gc_time, (long long) chart->compile_time,
			(long long) request->peak_memory, request->status, (unsigned long long) request->segment->pid,
			request->finished ? "true" : "false", chart->coarsened ? "true" : "false", slices, chart->slices.count);
		html_page_text(page, "endpoint", profile_string(tree->names, request->endpoint));
		write_events(chart, tree->names, json);
		html_json_close(json, '}');
		write_slices(chart, tree, page);
		slices += chart->slices.count;
		coarsened += chart->coarsened;
	}
	html_json_close(json, ']');
	html_page_end_column(page, "request", "slices");

	int64_t requests = tree->names->summary.requests;
	if (requests > (int64_t) charts->all.count) {
		html_page_note(page,
			"Of %s requests, %zu are listed: the %d slowest, and the slowest of each endpoint and each step of time.",
			units_count(requests).text, charts->all.count, SLOWEST);
	}
	if (coarsened > 0) {
		html_page_note(
			page, "In the flame charts of %zu of the requests, the shortest calls and events are left out.", coarsened);
	}
}

void html_charts_free(html_charts *charts)
{
	for (size_t i = 0; i < charts->all.count; i++) {
		free_chart(charts->all.items[i]);
	}
	ARRAY_FREE(charts->all);
	map_free(&charts->in_process);
	map_free(&charts->endpoint_bars);
	map_free(&charts->bucket_bars);
}
