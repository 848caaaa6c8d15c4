#include "analysis/operation_costs.h"

#include <string.h>

#include "analysis/askers.h"

static void add_calls(operation_costs *to, const operations *from)
{
	map places = {0};
	ARRAY_EACH (each, from->calls) {
		operation_id id = operations_of_cell(from, each);
		uint64_t *place = map_at(&places, id);
		*place = *place ? *place : to->all.count + 1;
		operation_cost *cost = ARRAY_AT(to->all, *place - 1);
		cost->id = id;
		cost->most = id < from->most.count ? from->most.items[id] : 0;
		if (each->key.kind == KIND_OPERATION_ERRORS) {
			sum_add(&cost->errors, each->values[0]);
			continue;
		}
		ranking_row *site = ranking_at(&cost->sites, map_get(&to->askers, each->key.stack));
		site->self += each->values[0];
		site->total += each->values[1];
		cost->count += each->values[0];
		cost->time += each->values[1];
	}
	map_free(&places);
}

/* A statement speaks for itself, unless it goes to several databases. "GET" and "connect" do not. */
static string_id name_of(profile *p, const profile_operation *operation, bool has_namesakes)
{
	const char *text = profile_string(p, operation->text), *target = profile_string(p, operation->target);
	bool is_statement = operation->kind == SONDE_OPERATION_SQL && strcmp(text, "connect") != 0;
	bool needs_target = *target && !strstr(text, target) && (has_namesakes || !is_statement);
	bool needs_kind = operation->kind == SONDE_OPERATION_PROCESS || strcmp(text, SONDE_LABEL_OVERFLOW) == 0;
	if (!needs_target && !needs_kind) {
		return operation->text;
	}
	char *name = memory_printf("%s (%s)", text, needs_target ? target : sonde_operation_kind_name(operation->kind));
	string_id id = profile_add_string(p, name);
	free(name);
	return id;
}

static void add_names(operation_costs *to, profile *p)
{
	map uses = {0};
	ARRAY_EACH (each, to->all) {
		++*map_at(&uses, profile_operation_at(p, each->id)->text);
	}
	ARRAY_EACH (each, to->all) {
		const profile_operation *operation = profile_operation_at(p, each->id);
		each->name = name_of(p, operation, map_get(&uses, operation->text) > 1);
	}
	map_free(&uses);
}

static void add_endpoints(operation_costs *to, const profile *p, const cells *totals)
{
	ARRAY_EACH (each, *totals) {
		if (each->key.kind != SONDE_SAMPLE_OPERATION) {
			continue;
		}
		const char *name = profile_string(p, profile_label_value(p, each->key.labels, LABEL_OPERATION_KIND));
		sonde_operation_kind kind = 0;
		while (kind < SONDE_OPERATION_NETWORK && strcmp(sonde_operation_kind_name(kind), name) != 0) {
			kind++;
		}
		uint64_t *place = map_at(&to->by_endpoint, MAP_KEY(profile_label_value(p, each->key.labels, "endpoint"), kind));
		*place = *place ? *place : to->sums.count + 1;
		operation_sums *sums = ARRAY_AT(to->sums, *place - 1);
		sums->count += each->values[0];
		sums->time += each->values[1];
	}
}

static void add_totals(operation_costs *to, const profile *p)
{
	ARRAY_EACH (each, to->all) {
		operation_sums *kind = &to->kinds[profile_operation_at(p, each->id)->kind];
		kind->count += each->count;
		kind->time += each->time;
		to->whole.count += each->count;
		to->whole.time += each->time;
	}
}

static void rank_sites(operation_cost *of)
{
	ranking_sort_by_total(&of->sites);
	ARRAY_EACH (site, of->sites.rows) {
		bool first_with_calls = site->self && !of->asker_count++;
		of->asker = first_with_calls || !of->asker ? (frame_id) site->key : of->asker;
	}
}

static int dearest_first(const void *left, const void *right)
{
	const operation_cost *a = left, *b = right;
	int order = COMPARE(b->time, a->time);
	order = order ? order : COMPARE(b->count, a->count);
	return order ? order : COMPARE(a->id, b->id);
}

operation_costs operation_costs_new(const aggregate *of)
{
	operation_costs costs = {.askers = askers_find(of->p, &of->operations)};
	costs.seen = coverage_new(of, types[TYPE_OPERATIONS].probe);
	add_calls(&costs, &of->operations);
	ARRAY_SORT(costs.all, dearest_first);
	ARRAY_EACH (each, costs.all) {
		rank_sites(each);
	}
	add_names(&costs, of->p);
	add_totals(&costs, of->p);
	add_endpoints(&costs, of->p, &of->totals);
	return costs;
}

void operation_costs_free(operation_costs *of)
{
	ARRAY_EACH (each, of->all) {
		ranking_free(&each->sites);
	}
	ARRAY_FREE(of->all);
	ARRAY_FREE(of->sums);
	coverage_free(&of->seen);
	map_free(&of->askers);
	map_free(&of->by_endpoint);
}

operation_sums operation_costs_of_endpoint(const operation_costs *in, string_id name, sonde_operation_kind kind)
{
	uint64_t place = map_get(&in->by_endpoint, MAP_KEY(name, kind));
	return place ? in->sums.items[place - 1] : (operation_sums){0};
}

static void add_to_name(ranking *names, string_id name, int64_t value)
{
	if (value) {
		ranking_row *row = ranking_at(names, name);
		sum_add(&row->self, value);
		row->total = row->self;
	}
}

ranking operation_costs_by_name(const operation_costs *in, const aggregate *of, profile_type type)
{
	ranking values = {0};
	map names = {0};
	ARRAY_EACH (each, in->all) {
		add_to_name(&values, each->name, type == TYPE_WALL ? each->time : type == TYPE_OPERATIONS ? each->count : 0);
		*map_at(&names, each->id) = each->name;
	}
	const cells *sampled = &of->operations.sampled;
	for (size_t i = 0; type != TYPE_WALL && i < sampled->count; i++) {
		const cell *each = &sampled->items[i];
		operation_id id = cells_detail(sampled, each->key.detail)->operation;
		/* A call that has not returned has only samples. */
		uint64_t *name = map_at(&names, id);
		*name = *name ? *name : name_of(of->p, profile_operation_at(of->p, id), false);
		add_to_name(&values, (string_id) *name, measure_of(types[type].measure, each->key.kind, each->values));
	}
	map_free(&names);
	ranking_sort_by_self(&values);
	return values;
}

ranking operation_costs_rank(const operation_costs *in, profile_type type)
{
	ranking places = {0};
	for (size_t i = 0; i < in->all.count; i++) {
		ranking_at(&places, i)->self = type == TYPE_OPERATIONS ? in->all.items[i].count : in->all.items[i].time;
	}
	ranking_sort_by_self(&places);
	return places;
}
