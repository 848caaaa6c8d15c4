#include "output/report_json.h"

#include "analysis/categories.h"
#include "analysis/caveats.h"
#include "analysis/outline.h"
#include "output/retainers_json.h"
#include "store/request_id.h"
#include "store/site.h"

#define SCHEMA_VERSION 1

static json_t *key_json(const profile *p, view_grouping grouping, uint32_t key)
{
	static const char *const kinds[] = {"user", "builtin", "closure", "file", "marker", "step", "class"};
	if (grouping == GROUP_LINE) {
		return site_json(p, key);
	}
	if (grouping != GROUP_FUNCTION) {
		return json_pack("{ss?}", "name", profile_text(p, key));
	}
	const profile_function *function = profile_function_at(p, key);
	return json_pack("{ss ss ss? sI}", "name", profile_string(p, function->name), "kind",
		function->kind < COUNT_OF(kinds) ? kinds[function->kind] : "user", "file", profile_text(p, function->file),
		"line", INT(function->line));
}

/* Frees the ranking. */
static json_t *costs_json(const profile *p, view_grouping grouping, ranking rows)
{
	json_t *list = json_array();
	for (size_t i = 0; i < rows.rows.count; i++) {
		const ranking_row *row = &rows.rows.items[i];
		json_array_append_new(list,
			joined_json(key_json(p, grouping, (uint32_t) row->key),
				json_pack("{sI sI}", "self", INT(row->self), "total", INT(row->total))));
	}
	ranking_free(&rows);
	return list;
}

static json_t *sites_json(const profile *p, const ranking *sites)
{
	json_t *list = json_array();
	for (size_t i = 0; i < sites->rows.count; i++) {
		const ranking_row *row = &sites->rows.items[i];
		json_array_append_new(
			list, joined_json(site_json(p, (frame_id) row->key), json_pack("{sI}", "value", INT(row->self))));
	}
	return list;
}

static json_t *by_type_json(const analysis *a, const int64_t values[KINDS][2])
{
	json_t *object = json_object();
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		json_object_set_new(object, types[type].name,
			analysis_measured(a, type) ? json_integer(measure_sum(types[type].measure, values)) : json_null());
	}
	return object;
}

static json_t *meta_json(const analysis *a)
{
	json_t *object = json_object();
	for (size_t i = 0; i < a->meta.rows.count; i++) {
		uint64_t pair = a->meta.rows.items[i].key;
		const char *key = profile_string(a->p, KEY_HIGH(pair));
		if (!json_object_get(object, key)) {
			json_object_set_new(object, key, json_string(profile_string(a->p, KEY_LOW(pair))));
		}
	}
	return object;
}

static json_t *counters_json(const profile *p)
{
	json_t *object = json_object();
	ARRAY_EACH (counter, p->summary.counters.rows) {
		json_object_set_new(object, profile_string(p, (string_id) counter->key), json_integer(counter->self));
	}
	return object;
}

static json_t *overhead_json(const overhead *of)
{
	if (!overhead_has(of, SELF_COST_BASE)) {
		return json_null();
	}
	json_t *object = json_pack("{so sb}", "share", overhead_tells(of) ? json_real(overhead_share(of)) : json_null(),
		"complete", !of->base_without_hooks);
	for (self_cost part = 0; part < SELF_COSTS; part++) {
		int64_t time = MIN(of->times[part], INT64_MAX / NS_PER_US) * NS_PER_US;
		json_object_set_new(object, self_cost_name(part), overhead_has(of, part) ? json_integer(time) : json_null());
	}
	return object;
}

static json_t *triggers_json(const analysis *a)
{
	json_t *list = json_array();
	for (size_t i = 0; i < a->modes.count; i++) {
		const sampling_mode *mode = &a->modes.items[i];
		json_array_append_new(list,
			json_pack("{ss? ss? sI sI sI sf sf sI sI}", "trigger", profile_text(a->p, mode->trigger), "reason",
				profile_text(a->p, mode->reason), "hz", strtoll(profile_string(a->p, mode->hz), NULL, 10), "hz_asked",
				strtoll(profile_string(a->p, mode->hz_asked), NULL, 10), "hz_least",
				strtoll(profile_string(a->p, mode->hz_least ? mode->hz_least : mode->hz), NULL, 10), "cpu_hz",
				sampling_rate(mode, SONDE_SAMPLE_CPU), "sleep_hz", sampling_rate(mode, SONDE_SAMPLE_SLEEP),
				"cpu_samples", INT(mode->observations[SONDE_SAMPLE_CPU]), "sleep_samples",
				INT(mode->observations[SONDE_SAMPLE_SLEEP])));
	}
	return list;
}

static json_t *warnings_json(const analysis *a)
{
	json_t *list = json_array();
	caveats found = caveats_new(a, a->type);
	for (size_t i = 0; i < found.count; i++) {
		json_array_append_new(list, json_pack("{ss ss}", "code", found.items[i].code, "text", found.items[i].text));
	}
	caveats_free(&found);
	return list;
}

static json_t *tree_json(const analysis *a, const view *how)
{
	json_t *list = json_array();
	outline pruned = outline_new(a, view_tree_rows(how), false);
	for (size_t i = 0; i < pruned.rows.count; i++) {
		const outline_row *row = &pruned.rows.items[i];
		if (row->crowd) {
			continue;
		}
		json_array_append_new(list,
			json_pack("{sI ss ss sI sI sI}", "depth", INT(row->depth), "first", profile_function_name(a->p, row->first),
				"last", profile_function_name(a->p, row->last), "frames", INT(row->length), "self", INT(row->self),
				"total", INT(row->total)));
	}
	outline_free(&pruned);
	return list;
}

static json_t *categories_json(const analysis *a)
{
	json_t *list = json_array();
	categories found = categories_new(a->p, &a->data->stacks, types[a->type].measure);
	for (size_t i = 0; i < found.count; i++) {
		const category *each = &found.items[i];
		json_array_append_new(list,
			json_pack("{ss sI so}", "name", category_name(each->kind), "value", INT(each->value), "callers",
				sites_json(a->p, &each->callers)));
	}
	categories_free(&found);
	return list;
}

static json_t *operations_json(const analysis *a)
{
	json_t *list = json_array();
	ARRAY_EACH (each, a->operations.all) {
		const profile_operation *operation = profile_operation_at(a->p, each->id);
		json_t *sites = json_array();
		ARRAY_EACH (site, each->sites.rows) {
			json_array_append_new(sites,
				joined_json(site_json(a->p, (frame_id) site->key),
					json_pack("{sI sI}", "count", INT(site->self), "time", INT(site->total))));
		}
		json_array_append_new(list,
			json_pack("{ss ss ss? sI sI sI sI so}", "kind", sonde_operation_kind_name(operation->kind), "text",
				profile_string(a->p, operation->text), "target", profile_text(a->p, operation->target), "count",
				INT(each->count), "time", INT(each->time), "errors", INT(each->errors), "max_per_request",
				INT(each->most), "sites", sites));
	}
	return list;
}

static json_t *counts_json(const analysis *a, const endpoint *of)
{
	json_t *object = json_object();
	for (sonde_operation_kind kind = 0; kind < SONDE_OPERATION_KINDS; kind++) {
		json_object_set_new(object, sonde_operation_kind_name(kind),
			json_integer(operation_costs_of_endpoint(&a->operations, of->name, kind).count));
	}
	return object;
}

json_t *split_json(const time_split *of)
{
	const int64_t *parts = of->parts;
	return json_pack("{sI so? so? sI}", "cpu", INT(parts[SPLIT_CPU]), "sql",
		of->measured ? json_integer(parts[SPLIT_SQL]) : NULL, "http",
		of->measured ? json_integer(parts[SPLIT_HTTP]) : NULL, "rest", INT(parts[SPLIT_REST]));
}

static json_t *owners_json(const analysis *a)
{
	json_t *list = json_array();
	time_splits splits = splits_by_owner(a);
	ARRAY_EACH (each, splits) {
		json_array_append_new(list,
			json_pack("{ss sI so}", "name", profile_string(a->p, each->name), "time", INT(each->total), "split",
				split_json(each)));
	}
	ARRAY_FREE(splits);
	return list;
}

static json_t *endpoints_json(const analysis *a)
{
	json_t *list = json_array();
	time_splits splits = splits_by_endpoint(a);
	for (size_t i = 0; i < a->requests->endpoints.count; i++) {
		const endpoint *each = &a->requests->endpoints.items[i];
		uint64_t counted = map_get(&a->operations.seen.by_endpoint, each->name);
		json_array_append_new(list,
			json_pack("{ss? sI sI sI sI sI sI sI sI sI so? sI so}", "name", profile_text(a->p, each->name), "count",
				INT(each->count), "finished", INT(each->durations.count), "failures", INT(each->failures), "p50",
				INT(endpoint_percentile(each, 50)), "p95", INT(endpoint_percentile(each, 95)), "p99",
				INT(endpoint_percentile(each, 99)), "duration", INT(each->duration), "cpu", INT(each->cpu),
				"peak_memory", INT(each->peak_memory), "operations", counted ? counts_json(a, each) : NULL, "counted",
				INT(counted), "split", split_json(&splits.items[i])));
	}
	ARRAY_FREE(splits);
	return list;
}

static json_t *slow_request_json(const profile *p, const slow_request *slow)
{
	const profile_request *request = slow->request;
	return json_pack("{ss ss? sI sI sI sI sI sI sb sI so so? ss? sI sI}", "id", request_name(request).text, "endpoint",
		profile_text(p, request->endpoint), "start", INT(request->start), "duration", INT(request->duration),
		"response_duration", INT(request->response_duration), "cpu", INT(request->cpu), "peak_memory",
		INT(request->peak_memory), "status", INT(request->status), "finished", request->finished, "pid",
		INT(request->segment->pid), "labels", labels_json(p, request->labels), "trace_id",
		trace_id_json(&request->span), "hottest", profile_text(p, profile_function_at(p, slow->hottest)->name),
		"hottest_time", INT(slow->hottest_time), "duration_in_range", INT(slow->duration_read));
}

static json_t *slowest_json(const analysis *a)
{
	json_t *list = json_array();
	for (size_t i = 0; i < a->slowest.count; i++) {
		json_array_append_new(list, slow_request_json(a->p, &a->slowest.items[i]));
	}
	return list;
}

static json_t *exceptions_json(const analysis *a)
{
	json_t *list = json_array();
	for (size_t i = 0; i < a->exceptions.rows.count; i++) {
		const ranking_row *row = &a->exceptions.rows.items[i];
		json_t *thrown =
			json_pack("{ss sI}", "class", profile_string(a->p, KEY_HIGH(row->key)), "count", INT(row->self));
		json_array_append_new(list, joined_json(thrown, site_json(a->p, KEY_LOW(row->key))));
	}
	return list;
}

static json_t *events_json(const event_sums *of)
{
	static const char *const names[EVENT_KINDS] = {
		"idle", "gc", "compile", "eval", "fatal", "opcache_restart", "thread_start", "thread_stop"};
	json_t *object = json_object();
	for (size_t kind = 0; kind < EVENT_KINDS; kind++) {
		const event_sums *sums = &of[kind];
		json_object_set_new(object, names[kind],
			json_pack(
				"{sI sI sI}", "count", INT(sums->count), "duration", INT(sums->duration), "value", INT(sums->value)));
	}
	return object;
}

static json_t *fatal_errors_json(const analysis *a)
{
	json_t *list = json_array();
	for (size_t i = 0; i < a->fatal_errors.count; i++) {
		const fatal_error *error = &a->fatal_errors.items[i];
		json_t *object = json_pack("{ss ss? sI sI sI}", "cause", profile_string(a->p, error->text), "endpoint",
			profile_text(a->p, error->endpoint), "count", INT(error->count), "last", INT(error->last_time), "asked",
			INT(error->asked));
		json_array_append_new(list, joined_json(object, site_json(a->p, error->site)));
	}
	return list;
}

json_t *heap_json(const profile *p, const profile_heap *heap, size_t sites_max)
{
	if (!heap) {
		return json_null();
	}
	ranking sites = analysis_heap_sites(p, heap);
	sites.rows.count = MIN(sites.rows.count, sites_max);
	json_t *object = json_pack("{sI sI sI so}", "time", INT(heap->time), "used", INT(heap->used), "limit",
		INT(heap->limit), "sites", sites_json(p, &sites));
	ranking_free(&sites);
	return object;
}

json_t *trend_json(const profile *p, const growth_trend *trend)
{
	if (!trend->heaps) {
		return json_null();
	}
	json_t *sites = json_array();
	for (size_t i = 0; i < trend->sites.count; i++) {
		const growth_site *site = &trend->sites.items[i];
		json_array_append_new(sites,
			joined_json(site_json(p, site->site),
				json_pack("{ss? sI sI sb}", "builtin", profile_text(p, profile_function_at(p, site->builtin)->name),
					"bytes", INT(site->bytes), "blocks", INT(site->blocks), "growing_array", site->container)));
	}
	return json_pack("{sf sI sI sI sI sI sI so}", "rate", trend->rate, "heaps", INT(trend->heaps), "bytes",
		INT(trend->bytes), "requests", INT(trend->requests), "duration", INT(trend->duration), "used", INT(trend->used),
		"limit", INT(trend->limit), "sites", sites);
}

json_t *growth_json(const profile *p, const growth *of)
{
	return json_pack("{sI so so}", "heaps", INT(of->watched), "per_request", trend_json(p, &of->per_request),
		"per_second", trend_json(p, &of->per_second));
}

static json_t *neighbours_json(const analysis *a, function_id function)
{
	return joined_json(key_json(a->p, GROUP_FUNCTION, function),
		json_pack("{so so so}", "callers", costs_json(a->p, GROUP_LINE, costs_of_callers(&a->calls, function)),
			"callees", costs_json(a->p, GROUP_FUNCTION, costs_of_callees(&a->calls, function)), "lines",
			costs_json(a->p, GROUP_LINE, costs_of_lines(&a->calls, function))));
}

static json_t *overview_json(const analysis *a)
{
	const profile_summary *summary = &a->p->summary;
	const requests *seen = a->requests;
	return json_pack("{si ss ss sI sI sI s{sI sI sI sI sI} so so s{sI sI sI} so so so sI so}", "schema", SCHEMA_VERSION,
		"type", types[a->type].name, "unit", type_unit_name(a->type), "start", INT(summary->span.first), "end",
		INT(summary->span.last), "processes", INT(summary->processes), "requests", "count",
		INT(seen->served + seen->scripts), "web", INT(seen->served - seen->jobs), "jobs", INT(seen->jobs), "scripts",
		INT(seen->scripts), "unfinished", INT(seen->unfinished), "totals", by_type_json(a, summary->sums), "samples",
		by_type_json(a, summary->observations), "time", "cpu", INT(analysis_time(a, SONDE_SAMPLE_CPU)), "sleep",
		INT(analysis_time(a, SONDE_SAMPLE_SLEEP)), "cpu_queue", INT(analysis_time(a, SONDE_SAMPLE_QUEUE)), "meta",
		meta_json(a), "triggers", triggers_json(a), "counters", counters_json(a->p), "damaged_files",
		INT(summary->damaged), "warnings", warnings_json(a));
}

json_t *report_json(const analysis *a, const view *how)
{
	json_t *root = overview_json(a);
	json_object_set_new(root, "overhead", overhead_json(&a->overhead));
	json_object_set_new(root, "functions", costs_json(a->p, GROUP_FUNCTION, costs_by_function(&a->calls)));
	json_object_set_new(root, "tree", tree_json(a, how));
	json_object_set_new(root, "categories", categories_json(a));
	json_object_set_new(root, "owners", owners_json(a));
	json_object_set_new(root, "endpoints", endpoints_json(a));
	json_object_set_new(root, "operations", operations_json(a));
	json_object_set_new(root, "slowest", slowest_json(a));
	json_object_set_new(root, "exceptions", exceptions_json(a));
	json_object_set_new(root, "events", events_json(a->data->events));
	json_object_set_new(root, "fatal_errors", fatal_errors_json(a));
	json_object_set_new(root, "heap_at_limit", heap_json(a->p, a->death, SIZE_MAX));
	json_object_set_new(root, "heap_growth", growth_json(a->p, &a->growth));
	json_object_set_new(root, "retainers", retainers_json(a->p, &a->retainers));
	json_object_set_new(root, "retained_snapshots", retentions_json(&a->data->retentions, &a->retainers));
	if (how->grouping) {
		json_object_set_new(root, "groups", costs_json(a->p, how->grouping, view_groups(how, a)));
	}
	if (how->function) {
		json_object_set_new(root, "function", neighbours_json(a, how->function));
	}
	return root;
}
