#include "output/diff_json.h"

#include "output/report_json.h"

#define SCHEMA_VERSION 1

static const char *const gate_results[] = {
	[GATE_PASSED] = "passed", [GATE_FAILED] = "failed", [GATE_UNJUDGED] = "too_few_samples"};

static json_t *difference_json(difference of)
{
	static const char *const names[] = {
		[DIFFERENCE_NOISE] = "noise", [DIFFERENCE_MORE] = "more", [DIFFERENCE_LESS] = "less"};
	return json_pack("{sf sf sf sf ss}", "before", of.before, "after", of.after, "expected", of.expected, "error",
		sqrt(of.variance), "verdict", names[difference_judge(of)]);
}

static json_t *function_change_json(const comparison *c, const function_change *of)
{
	const profile_function *function = profile_function_at(c->names, of->function);
	return json_pack("{ss ss? sI so so}", "name", profile_string(c->names, function->name), "file",
		profile_text(c->names, function->file), "line", INT(function->line), "self", difference_json(of->self), "total",
		difference_json(of->total));
}

/* Frame 0 stands for the line that spends the most on it. */
static json_t *operation_change_json(const comparison *c, const operation_change *of, frame_id asker)
{
	int latest = operation_pair_latest(of->operation);
	const profile *p = c->sides[latest].p;
	const operation_cost *cost = of->operation->costs[latest];
	const profile_operation *operation = profile_operation_at(p, cost->id);
	return json_pack("{ss ss ss? so so so}", "kind", sonde_operation_kind_name(operation->kind), "text",
		profile_string(p, operation->text), "target", profile_text(p, operation->target), "site",
		site_json(p, asker ? asker : cost->asker), "calls", difference_json(of->calls), "time",
		difference_json(of->time));
}

static json_t *operations_json(const verdict *v)
{
	const side *sides = v->c->sides;
	if (!operation_costs_bear_on(sides->type) || !sides[BEFORE].operations.seen.some ||
		!sides[AFTER].operations.seen.some) {
		return json_null();
	}
	json_t *list = json_array();
	ARRAY_EACH (each, v->operations) {
		json_array_append_new(list, operation_change_json(v->c, each, each == v->operation ? v->asker : 0));
	}
	return list;
}

static json_t *verdict_json(const verdict *v)
{
	json_t *cause = NULL;
	if (v->change > 0) {
		cause = json_pack("{so? so?}", "function", v->culprit.function ? function_change_json(v->c, &v->culprit) : NULL,
			"operation", v->operation ? operation_change_json(v->c, v->operation, v->asker) : NULL);
	}
	/* JSON has no infinity: json_real gives NULL for it. */
	return json_pack("{so so? sb sb so? so}", "total", difference_json(v->whole), "change", json_real(v->change),
		"hidden", v->hidden, "few_samples", v->rough, "cause", cause, "operations", operations_json(v));
}

static json_t *side_json(const comparison *c, int which, const char *title)
{
	const side *of = &c->sides[which];
	const char *input = profile_string(c->names, profile_add_string(c->names, title));
	return json_pack("{ss sI sI sI sI sI sI}", "input", input, "total", INT(of->total), "samples", INT(of->samples),
		"requests", INT(of->served), "scripts", INT(of->scripts), "cpu_queue", INT(of->cpu_queue), "damaged_files",
		INT(of->p->summary.damaged));
}

static json_t *endpoint_json(const comparison *c, const stratum *of)
{
	return json_pack("{ss? s{sI sI}}", "name", profile_text(c->names, of->name), "requests", "before",
		INT(of->sizes[BEFORE]), "after", INT(of->sizes[AFTER]));
}

static json_t *head_json(const comparison *c, const char *const titles[SIDES], bool with_pooled)
{
	json_t *left_out = json_array();
	ARRAY_EACH (each, c->strata.unmatched) {
		if (with_pooled || !each->pooled) {
			json_array_append_new(left_out, endpoint_json(c, each));
		}
	}
	profile_type type = c->sides->type;
	return json_pack("{si ss ss so so sb sf so}", "schema", SCHEMA_VERSION, "type", types[type].name, "unit",
		type_unit_name(type), "before", side_json(c, BEFORE, titles[BEFORE]), "after",
		side_json(c, AFTER, titles[AFTER]), "per_request", c->strata.per_request, "machine", c->machine.factor,
		"left_out", left_out);
}

static void write_document(json_t *document, const double *limit, gate_result result)
{
	json_object_set_new(
		document, "gate", limit ? json_pack("{sf ss}", "limit", *limit, "result", gate_results[result]) : json_null());
	write_json(document, stdout, JSON_INDENT(2));
	putchar('\n');
}

static json_t *paths_json(const path_changes *of)
{
	json_t *list = json_array();
	ARRAY_EACH (each, *of) {
		json_array_append_new(list, json_pack("{ss so}", "path", each->path, "bytes", difference_json(each->bytes)));
	}
	return list;
}

void diff_json_write(verdict *v, const char *const titles[SIDES], const double *limit)
{
	verdict_sort(v, true);
	json_t *document = joined_json(head_json(v->c, titles, false), verdict_json(v)), *functions = json_array();
	ARRAY_EACH (each, v->functions) {
		json_array_append_new(functions, function_change_json(v->c, each));
	}
	json_object_set_new(document, "functions", functions);
	if (v->c->sides->type == TYPE_RETAINED) {
		json_object_set_new(document, "retainers", paths_json(&v->c->paths));
	}
	write_document(document, limit, verdict_gate(v, limit ? *limit : 0));
}

void diff_json_write_endpoints(
	const comparison *c, const endpoint_changes *each, const char *const titles[SIDES], const double *limit)
{
	json_t *document = head_json(c, titles, true), *endpoints = json_array();
	ARRAY_EACH (change, each->all) {
		json_t *item = joined_json(endpoint_json(c, change->endpoint), verdict_json(&change->verdict));
		json_object_set_new(
			item, "gate", limit ? json_string(gate_results[verdict_gate(&change->verdict, *limit)]) : json_null());
		json_array_append_new(endpoints, item);
	}
	json_object_set_new(document, "endpoints", endpoints);
	write_document(document, limit, endpoint_changes_gate(each, limit ? *limit : 0));
}
