/* Coarsens what was read until the page is small enough. */
#include "output/page/report.h"

#include "analysis/categories.h"
#include "output/deploys_json.h"
#include "output/page/charts.h"
#include "output/page/endpoints.h"
#include "output/page/findings.h"
#include "output/page/memory.h"
#include "output/page/owners.h"
#include "output/page/series.h"
#include "output/report_json.h"

/* A kind with more samples than this is resampled to half as many while it is read, unless it is counted. */
#define SAMPLES_MAX 2000000
#define SNAPSHOTS_MAX 1024
/* The cells of each series, at first. All other budgets follow it. */
#define CELLS_MAX 300000
#define CELLS_MIN 16
/* A live page is made while somebody waits, and who wants more narrows the range. */
#define LIVE_CELLS_MAX 100000
#define LIVE_NODES_MAX 200000
/* Where there are more nodes than that, about so many cells fit. Beginning there saves rounds. */
#define LIVE_CELLS_CROWDED 10000
#define SUMS_MAX 100000
#define SOURCE_ROOM_MIN 1500000

/* The same value twice: with stacks, and without, which stays exact when the first is resampled. */
typedef struct {
	page_series stacks, sums;
	profile_type type; /* one that it is a part of */
} quantity;

typedef struct {
	const analysis *a;
	aggregate *data;
	json_t *opening; /* what the Overview says of the whole report. No coarsening changes it. */
	time_splits owners;
	page_contexts contexts;
	page_charts charts;
	page_operations operations;
	category_position *categories; /* by stack */
	ARRAY(quantity) quantities;
	page_series requests;
	cells probed_cells; /* the requests of processes that had the operations probe on */
	page_series probed;
	/* Operations by stack and context, without time. They stay exact where those with time must be resampled. */
	cells timeless_cells;
	page_series timeless;
} report;

aggregate_shape page_report_shape(const aggregate *first)
{
	const profile_summary *found = &first->p->summary;
	time_span span = found->span.last
		? found->span
		: (time_span){.first = first->p->segments.count ? first->p->segments.items[0]->start : 0};
	aggregate_shape shape = {
		KEEP_OVERVIEW | KEEP_LABELS | KEEP_DETAILS | KEEP_NAMES, axis_over(span, found->grain), .heap_period = 1};
	shape.timelines = (timeline_choice){CHARTS_SLOWEST, .axis = shape.axis};
	for (unsigned kind = 0; kind < KINDS; kind++) {
		bool thinned = kind != SONDE_SAMPLE_OPERATION && found->observations[kind][0] > SAMPLES_MAX;
		for (size_t value = 0; value < 2 && thinned; value++) {
			shape.quanta[kind][value] = found->sums[kind][value] / (SAMPLES_MAX / 2) + 1;
		}
	}
	while (shape.heap_period < shape.axis.steps && first->heaps.snapshot_count > SNAPSHOTS_MAX &&
		first->heaps.thread_count * shape.axis.steps / shape.heap_period > SNAPSHOTS_MAX) {
		shape.heap_period *= 2;
	}
	return shape;
}

/* Time has a series for each state. Every other type is one series. */
static const char *series_name(profile_type type, unsigned kind)
{
	return kind < TIME_STATES ? time_state_name(kind) : types[type].name;
}

static void find_quantities(report *r)
{
	unsigned taken[2] = {0};
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		measure own = types[type].measure;
		for (unsigned kind = 0; kind < KINDS; kind++) {
			if (kind_is_in(kind, own.kinds & ~taken[own.value])) {
				page_series stacks = {series_name(type, kind), &r->data->stacks, kind, .value = own.value},
							sums = stacks;
				sums.from = &r->data->totals;
				ARRAY_PUSH(r->quantities, (quantity){stacks, sums, type});
			}
		}
		taken[own.value] |= own.kinds;
	}
	r->requests = (page_series){"requests", &r->data->totals, .kind = KIND_REQUEST};
}

static void find_timeless(report *r, const profile_order *order)
{
	ARRAY_EACH (each, r->data->stacks) {
		if (each->key.kind == SONDE_SAMPLE_OPERATION) {
			cells_queue(&r->timeless_cells, (cell_key){each->key.stack, each->key.labels, .kind = each->key.kind},
				each->values[0], 0);
		}
	}
	cells_sort(&r->timeless_cells, order);
	r->timeless = (page_series){types[TYPE_OPERATIONS].name, &r->timeless_cells, .kind = SONDE_SAMPLE_OPERATION};
}

/* Needs the totals' details, which tell their processes' settings. */
static void find_probed(report *r, const profile_order *order)
{
	const aggregate *data = r->data;
	map has_probe = {0}; /* by meta */
	ARRAY_EACH (segment, data->p->segments) {
		*map_at(&has_probe, (*segment)->meta) = profile_has_probe(data->p, *segment, types[TYPE_OPERATIONS].probe);
	}
	ARRAY_EACH (each, data->totals) {
		if (each->key.kind == KIND_REQUEST &&
			map_get(&has_probe, cells_detail(&data->totals, each->key.detail)->meta)) {
			cell_key key = {0, contexts_id(&r->contexts, each->key.labels), 0, each->key.step, KIND_REQUEST};
			cells_queue(&r->probed_cells, key, each->values[0], 0);
		}
	}
	map_free(&has_probe);
	cells_sort(&r->probed_cells, order);
	r->probed = (page_series){"requests", &r->probed_cells, .kind = KIND_REQUEST};
}

/* Turns the cells' labels into contexts. */
static void settle(report *r)
{
	aggregate *data = r->data;
	profile_order order = profile_order_stacks(data->p);
	cells_sort(&data->totals, &order); /* so that the weights are added in one order */
	r->operations = page_operations_new(data);
	r->charts = charts_new(data, &r->operations, &r->contexts);
	memory_weigh(data, &r->contexts);
	ARRAY_EACH (each, data->totals) {
		int64_t whole =
			each->key.kind == KIND_REQUEST ? data->requests.served : data->p->summary.sums[each->key.kind][0];
		contexts_weigh(&r->contexts, each->key.labels, ((double) each->values[0] + 1e-9) / ((double) whole + 1));
	}
	contexts_choose(&r->contexts);
	find_probed(r, &order);
	memory_add_snapshots(data);
	ARRAY_EACH (each, data->totals) {
		each->key = (cell_key){0, contexts_id(&r->contexts, each->key.labels), 0, each->key.step, each->key.kind};
	}
	ARRAY_EACH (each, data->stacks) {
		each->key.labels = contexts_id(&r->contexts, each->key.labels);
	}
	cells_sort(&data->totals, &order);
	cells_sort(&data->stacks, &order);
	find_timeless(r, &order);
	profile_order_free(&order);
	find_quantities(r);
	r->categories = categories_locate(data->p);
}

static call_tree fit(report *r, size_t limit)
{
	cells used = {0};
	ARRAY_EACH (each, r->quantities) {
		series_fit(&each->stacks, type_is_time(each->type) ? limit : limit / 2, &used);
		series_fit(&each->sums, SUMS_MAX, &used);
	}
	series_fit(&r->requests, SUMS_MAX, &used);
	series_fit(&r->probed, SUMS_MAX, &used);
	series_fit(&r->timeless, limit / 2, &used);
	page_operations_fit(&r->operations, &r->contexts, limit / 2, &used);
	charts_fit(&r->charts, limit / 2, &used);
	call_tree calls = call_tree_new(r->data->p, &used, (measure){1, 0}, CALLS_BY_LINE);
	cells_free(&used);
	return calls;
}

static void write_series(report *r, page *to)
{
	buffer quanta = {0};
	bool sums_rough = r->requests.quantum > 0;
	page_set(to, "quanta", json_object());
	series_write(&r->requests, "", to);
	series_write(&r->probed, ".probed", to);
	ARRAY_EACH (each, r->quantities) {
		int64_t quantum = MAX(each->stacks.quantum, r->data->shape.quanta[each->stacks.kind][each->stacks.value]);
		series_write(&each->stacks, "", to);
		if (quantum) {
			bool exact_in_all = each->type == TYPE_OPERATIONS && !r->timeless.quantum;
			buffer_printf(&quanta, "%s%s for %s%s", quanta.length ? ", " : "", type_format(each->type, quantum).text,
				each->stacks.name, exact_in_all ? " (only where a time is selected)" : "");
			if (exact_in_all) {
				series_write(&r->timeless, ".timeless", to);
			}
		}
		if (quantum && !type_is_level(each->type)) {
			series_write(&each->sums, ".sum", to);
			sums_rough = sums_rough || each->sums.quantum > 0;
		}
	}
	if (quanta.length > 0) {
		page_note(to,
			"Stacks were resampled at random, without bias, in steps of %s. Values of only a few steps are rough.",
			quanta.data);
	}
	if (sums_rough) {
		page_note(to, "The time strip, and the totals of a selection, were resampled too.");
	}
	buffer_free(&quanta);
}

static void write_categories(const report *r, page *to)
{
	json_t *names = json_array();
	for (category_kind kind = 0; kind < CATEGORY_COUNT; kind++) {
		json_array_append_new(names, json_string(kind ? category_name(kind) : ""));
	}
	page_set(to, "categories", names);
	const category_position *at = r->categories;
	const call_node *nodes = to->calls.items;
	PAGE_COLUMN(to, "stack", "category", i, to->calls.count, at[nodes[i].stack].kind);
	PAGE_COLUMN(to, "stack", "callerUp", i, to->calls.count,
		at[nodes[i].stack].kind ? i - to->calls.nodes[at[nodes[i].stack].caller] : 0);
}

static json_t *types_json(const analysis *a)
{
	json_t *list = json_array();
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		json_t *series = json_array();
		for (unsigned kind = 0; kind < KINDS; kind++) {
			if (kind_is_in(kind, types[type].measure.kinds)) {
				json_array_append_new(series, json_string(series_name(type, kind)));
			}
		}
		json_array_append_new(list,
			joined_json(page_type_json(type),
				json_pack("{so ss sb so}", "series", series, "probe", types[type].probe, "recorded",
					analysis_had_probe(a, types[type].probe), "overview",
					page_overview_json(overview_of_report(a, type)))));
	}
	return list;
}

static json_t *facts_json(const analysis *a)
{
	static const char *const metas[][2] = {{"Host", "host"}, {"Probes", "probes"}, {"Sonde", "sonde_version"}};
	overview lines = {0};
	for (size_t i = 0; i < COUNT_OF(metas); i++) {
		size_t count;
		const char *commonest = analysis_meta(a, metas[i][1], &count);
		overview_add(&lines, metas[i][0], STYLE_PLAIN,
			count > 1 ? memory_printf("%s and %zu more", commonest, count - 1) : memory_strdup(commonest));
	}
	return page_overview_json(lines);
}

/* For the page to add options to. */
static json_t *command_json(const query *what)
{
	char *line = query_command(what, "report");
	json_t *text = json_string_nocheck(line);
	free(line);
	return text;
}

/* Those within the strip, of the services that the query has not left out. */
static json_t *marks_json(const query *what, const time_axis *axis)
{
	presences seen = {0};
	presences_add_catalog(&seen, &what->files);
	deploys found = deploys_new(&seen);
	json_t *list = json_array();
	ARRAY_EACH (each, found.all) {
		if (each->time >= axis->start && each->time < axis->start + axis->width * axis->steps &&
			deploy_bears_on(each, &what->filter)) {
			json_array_append_new(list, deploy_json(each));
		}
	}
	deploys_free(&found);
	presences_free(&seen);
	return list;
}

static void write_report(report *r, const query *what, page *to)
{
	const analysis *a = r->a;
	const time_axis *axis = &r->data->shape.axis;
	const char *title =
		*analysis_meta(a, "service", NULL) ? analysis_meta(a, "service", NULL) : analysis_meta(a, "command", NULL);
	joined_json(to->payload,
		json_pack("{ss so sI sI sI sI sI sI sI so so so sb}", "mode", "report", "title",
			json_string_nocheck(*title ? title : what->inputs[0]), "start", INT(axis->start / NS_PER_MS), "bucketWidth",
			INT(axis->width), "bucketCount", INT(axis->steps), "processes", INT(a->p->summary.processes),
			"requestCount", INT(a->requests->served), "jobCount", INT(a->requests->in_workers), "scriptCount",
			INT(a->requests->scripts), "types", types_json(a), "facts", facts_json(a), "growth",
			growth_json(a->p, &a->growth), "hasEvents", analysis_had_probe(a, "timeline")));
	joined_json(to->payload, json_incref(r->opening));
	page_set(to, "command", command_json(what));
	write_series(r, to);
	page_owners_write(&r->owners, a->p, to);
	write_categories(r, to);
	memory_write(r->data, &r->contexts, to);
	page_set(to, "hasAllOperations", json_boolean(a->operations.seen.all));
	page_operations_write(&r->operations, to);
	charts_write(&r->charts, &r->operations, &r->contexts, to);
	contexts_write(&r->contexts, to);
}

static page fitted_page(report *r, const query *what, const page_options *options)
{
	bool live = options->form == PAGE_LIVE;
	size_t room = PAGE_SIZE_MAX - (options->source ? SOURCE_ROOM_MIN : 0);
	size_t nodes_max = live ? LIVE_NODES_MAX : PAGE_NODES_MAX;
	size_t live_limit = r->data->p->stacks.count > nodes_max ? LIVE_CELLS_CROWDED : LIVE_CELLS_MAX;
	for (size_t limit = live ? live_limit : CELLS_MAX;; limit = limit * 3 / 4) {
		call_tree calls = fit(r, limit);
		if (calls.count > nodes_max && limit >= CELLS_MIN) {
			/* The tree shrinks more slowly than its cells, so this is rarely too far. */
			limit = live ? MAX(limit * nodes_max / calls.count, CELLS_MIN) : limit;
			call_tree_free(&calls);
			continue;
		}
		page result = page_new(calls, what->type, &what->filter);
		write_report(r, what, &result);
		size_t size = page_render(&result, options->form);
		if (size <= room || limit < CELLS_MIN) {
			if (options->source) {
				source_write(options, size < PAGE_SIZE_MAX ? PAGE_SIZE_MAX - size : 0, &result);
				page_render(&result, options->form);
			}
			return result;
		}
		page_free(&result);
	}
}

bool page_write_report(
	const char *path, const analysis *a, aggregate *detail, const query *what, const page_options *options)
{
	report r = {a, detail, .owners = splits_by_owner(a), .contexts.names = detail->p};
	settle(&r);
	r.opening = page_endpoints_json(a, &r.contexts);
	json_object_set_new(r.opening, "diagnosis", page_findings_json(a, what));
	json_object_set_new(r.opening, "deploys", marks_json(what, &detail->shape.axis));
	page result = fitted_page(&r, what, options);
	bool written = page_write(&result, path);
	page_free(&result);
	ARRAY_EACH (each, r.quantities) {
		ARRAY_FREE(each->stacks.shown);
		ARRAY_FREE(each->sums.shown);
	}
	ARRAY_FREE(r.quantities);
	ARRAY_FREE(r.requests.shown);
	ARRAY_FREE(r.probed.shown);
	cells_free(&r.probed_cells);
	ARRAY_FREE(r.timeless.shown);
	cells_free(&r.timeless_cells);
	page_operations_free(&r.operations);
	free(r.categories);
	json_decref(r.opening);
	ARRAY_FREE(r.owners);
	charts_free(&r.charts);
	contexts_free(&r.contexts);
	return written;
}
