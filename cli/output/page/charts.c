#include "output/page/charts.h"

#include "output/page/waterfall.h"
#include "store/request_id.h"

/* The very slowest requests are the ones that get opened, so they keep more detail. */
#define DETAILED 10
#define SLICES_MAX 5000
#define BARS_MAX 2000

/* Times count from the request's start. */
typedef struct {
	int64_t start, end;
	stack_id stack;
	unsigned kind;
} slice;

typedef struct chart {
	timeline *of; /* its events are sorted, the weightiest first */
	labels_id labels;
	ARRAY(slice) slices;
	waterfall waterfall;
	int64_t gc_time, compile_time;
	bool coarsened;
} chart;

static int earliest_first(const void *left, const void *right)
{
	const slice *a = left;
	const slice *b = right;
	return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->start, b->start);
}

/* Fatal errors take no time, and must outlast any cut. */
static int weightiest_first(const void *left, const void *right)
{
	const profile_event *a = left;
	const profile_event *b = right;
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
static void line_up(chart *each)
{
	ARRAY_SORT(each->slices, earliest_first);
	double sampled = 0;
	for (size_t i = 0; i < each->slices.count; i++) {
		sampled += (double) (each->slices.items[i].end - each->slices.items[i].start);
	}
	/* Where a filter or a loss has taken samples away, gaps are real. */
	int64_t slack = sampled > 0.9 * (double) each->of->request.duration ? 100 * NS_PER_MS : 0;

	size_t kept = 0;
	int64_t reached = 0;
	for (size_t i = 0; i < each->slices.count; i++) {
		slice next = each->slices.items[i];
		int64_t duration = next.end - next.start;
		next.start = next.start - reached <= slack + duration / 2 ? reached : next.start;
		next.end =
			next.start + duration < each->of->request.duration ? next.start + duration : each->of->request.duration;
		if (next.end > next.start) {
			kept = append_slice(each->slices.items, kept, next);
			reached = next.end;
		}
	}
	each->slices.count = kept;
}

static chart chart_of(profile *p, timeline *of, const page_operations *calls)
{
	chart made = {of, .labels = profile_add_host(p, of->request.labels, of->request.segment)};
	ARRAY_EACH (sample, of->samples) {
		int64_t end = sample->time - of->request.start;
		stack_id stack = profile_add_operation_leaf(p, sample->stack, sample->operation);
		ARRAY_PUSH(made.slices, (slice){end - sample->duration, end, stack, sample->kind});
	}
	line_up(&made);
	made.waterfall = waterfall_new(of, calls);
	size_t kept = 0;
	ARRAY_EACH (event, of->events) {
		bool compiles = event->kind == SONDE_EVENT_COMPILE || event->kind == SONDE_EVENT_EVAL;
		sum_add(&made.compile_time, compiles ? event->duration : 0);
		sum_add(&made.gc_time, event->kind == SONDE_EVENT_GC ? event->duration : 0);
		if (compiles || event->kind == SONDE_EVENT_GC || event->kind == SONDE_EVENT_FATAL) {
			of->events.items[kept++] = *event;
		}
	}
	of->events.count = kept;
	ARRAY_SORT(of->events, weightiest_first);
	return made;
}

page_charts charts_new(aggregate *data, const page_operations *calls, page_contexts *contexts)
{
	page_charts charts = {0};
	ARRAY_EACH (each, data->timelines.all) {
		chart made = chart_of(data->p, each, calls);
		contexts_weigh(contexts, made.labels, 1.0 / (double) data->timelines.all.count);
		ARRAY_PUSH(charts, made);
	}
	return charts;
}

/* Cuts the request into equal steps, each of which shows the slice at its middle. */
static void coarsen(chart *each, size_t steps)
{
	int64_t step = each->of->request.duration / (int64_t) steps + 1;
	size_t kept = 0;
	for (size_t i = 0; i < each->slices.count; i++) {
		slice next = each->slices.items[i];
		next.start = (next.start + step / 2) / step * step;
		next.end = (next.end + step / 2) / step * step;
		if (next.end > next.start) {
			kept = append_slice(each->slices.items, kept, next);
		}
	}
	each->slices.count = kept;
}

void charts_fit(page_charts *charts, size_t limit, cells *used)
{
	ARRAY_EACH (each, *charts) {
		size_t share = MIN(limit / 2 / (each - charts->items < DETAILED ? DETAILED : charts->count) + 1, SLICES_MAX);
		each->coarsened = each->coarsened || each->slices.count > share || each->of->events.count > share / 4 + 1;
		each->of->events.count = MIN(each->of->events.count, share / 4 + 1);
		if (each->slices.count > share) {
			coarsen(each, share);
		}
		ARRAY_EACH (part, each->slices) {
			ARRAY_PUSH(*used, (cell){{.stack = part->stack}, {1}});
		}
		waterfall_fit(&each->waterfall, each->of->request.duration, MIN(2 * share, BARS_MAX), used);
	}
}

static json_t *events_json(const profile *p, const timeline *of)
{
	json_t *list = json_array();
	ARRAY_EACH (event, of->events) {
		const char *kind = event->kind == SONDE_EVENT_GC ? "gc"
			: event->kind == SONDE_EVENT_FATAL           ? "fatal"
														 : "compile";
		json_array_append_new(list,
			json_pack("{ss sI sI sI ss}", "kind", kind, "start", INT(event->start - of->request.start), "duration",
				INT(event->duration), "count", INT(event->count), "text",
				event->kind == SONDE_EVENT_EVAL ? "eval" : profile_string(p, event->text)));
	}
	return list;
}

/* One column serves all charts, because a slice's four numbers are read together. */
static void write_slices(const chart *of, page *to)
{
	int64_t reached = 0;
	ARRAY_EACH (next, of->slices) {
		page_number(to, next->start / NS_PER_US - reached);
		page_number(to, next->end / NS_PER_US - next->start / NS_PER_US);
		page_number(to, to->calls.nodes[next->stack]);
		page_number(to, next->kind);
		reached = next->end / NS_PER_US;
	}
}

static void write_waterfalls(const page_charts *charts, const page_operations *calls, json_t *list, page *to)
{
	size_t bars = 0, coarsened = 0;
	ARRAY_EACH (each, *charts) {
		json_t *request = json_array_get(list, (size_t) (each - charts->items));
		joined_json(request,
			json_pack("{sb sI}", "hasOperations",
				profile_has_probe(calls->data->p, each->of->request.segment, types[TYPE_OPERATIONS].probe), "firstRun",
				INT(bars)));
		joined_json(request, waterfall_write(&each->waterfall, calls, to));
		bars += each->waterfall.bars.count;
		coarsened += each->waterfall.joined || each->waterfall.calls_left_out;
	}
	page_end_column(to, "request", "runs");
	if (coarsened > 0) {
		page_note(to, "In the charts of %zu of the requests, runs of operations are joined or left out.", coarsened);
	}
}

void charts_write(const page_charts *charts, const page_operations *calls, page_contexts *contexts, page *to)
{
	const aggregate *data = calls->data;
	const profile *p = data->p;
	json_t *list = json_array();
	size_t slices = 0, coarsened = 0;
	ARRAY_EACH (each, *charts) {
		const profile_request *request = &each->of->request;
		json_array_append_new(list,
			json_pack("{si ss ss sI sI sI sI sI sI sI sI sI sI sb sb sb sb sI sI so}", "context",
				contexts_id(contexts, each->labels), "name", request_name(request).text, "endpoint",
				profile_string(p, request->endpoint), "start", INT(request->start - data->shape.axis.start), "duration",
				INT(request->duration), "cpu", INT(request->cpu), "gc", INT(each->gc_time), "compile",
				INT(each->compile_time), "memory", INT(request->peak_memory), "status", INT(request->status), "pid",
				INT(request->segment->pid), "thread", INT(request->thread), "number", INT(request->id), "finished",
				request->finished, "hasSamples", profile_has_probe(p, request->segment, "time"), "hasEvents",
				profile_has_probe(p, request->segment, "timeline"), "coarsened", each->coarsened, "firstSlice",
				INT(slices), "sliceCount", INT(each->slices.count), "events", events_json(p, each->of)));
		write_slices(each, to);
		slices += each->slices.count;
		coarsened += each->coarsened;
	}
	page_set(to, "requests", list);
	page_end_column(to, "request", "slices");
	write_waterfalls(charts, calls, list, to);

	int64_t count = data->requests.served + data->requests.scripts;
	if (count > (int64_t) charts->count) {
		page_note(to,
			"Of %s requests, %zu are listed: the %d slowest, and the slowest of each step of time and of up to %d "
			"endpoints.",
			units_count(count).text, charts->count, CHARTS_SLOWEST, TIMELINES_ENDPOINTS_MAX);
	}
	if (coarsened > 0) {
		page_note(
			to, "In the flame charts of %zu of the requests, the shortest calls and events are left out.", coarsened);
	}
}

void charts_free(page_charts *charts)
{
	ARRAY_EACH (each, *charts) {
		ARRAY_FREE(each->slices);
		ARRAY_FREE(each->waterfall.bars);
	}
	ARRAY_FREE(*charts);
}
