#include "analysis/analysis.h"

#include <string.h>

#include "store/folding.h"
#include "store/site.h"

static void find_meta(analysis *a)
{
	ARRAY_EACH (segment, a->p->segments) {
		profile_labels meta = profile_labels_at(a->p, (*segment)->used ? (*segment)->meta : 0);
		ARRAY_EACH (pair, meta) {
			ranking_at(&a->meta, MAP_KEY(pair->key, pair->value))->self++;
		}
	}
	ranking_sort_by_self(&a->meta);
}

static void find_modes(analysis *a)
{
	intern_table index = {0};
	ARRAY_EACH (each, a->data->totals) {
		if (each->key.kind == KIND_REQUEST) {
			continue;
		}
		labels_id meta = cells_detail(&a->data->totals, each->key.detail)->meta;
		sampling_mode mode = {profile_label_value(a->p, meta, "trigger"),
			profile_label_value(a->p, meta, "trigger_reason"), profile_label_value(a->p, meta, "hz"),
			.hz_asked = profile_label_value(a->p, meta, "hz_asked")};
		string_id least = profile_label_value(a->p, meta, "hz_least");
		mode.hz_least = least != mode.hz ? least : 0;
		uint32_t id = intern_add(&index, &mode, offsetof(sampling_mode, hz_least) + sizeof(mode.hz_least));
		if (id == a->modes.count) {
			ARRAY_PUSH(a->modes, mode);
		}
		if (each->key.kind < TIME_STATES) {
			a->modes.items[id].time[each->key.kind] += each->values[0];
			a->modes.items[id].observations[each->key.kind] += each->values[1];
		}
	}
	intern_free(&index);
}

static void find_exceptions_and_compilation(analysis *a)
{
	frame_id compiling = profile_add_marker(a->p, SONDE_MARKER_COMPILE);
	ARRAY_EACH (each, a->data->stacks) {
		if (each->key.kind == SONDE_SAMPLE_EXCEPTION) {
			string_id class = profile_label_value(a->p, each->key.labels, "exception");
			ranking_at(&a->exceptions, MAP_KEY(class, site_of(a->p, each->key.stack)))->self += each->values[0];
		} else if (a->p->stacks.items[site_without_operation(a->p, each->key.stack)].frame == compiling) {
			a->compile_time += measure_of(types[TYPE_WALL].measure, each->key.kind, each->values);
		}
	}
	ranking_sort_by_self(&a->exceptions);
}

static int most_frequent_first(const void *left, const void *right)
{
	const fatal_error *a = left, *b = right;
	return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(b->last_time, a->last_time);
}

static void find_fatal_errors(analysis *a)
{
	intern_table index = {0};
	ARRAY_EACH (event, a->data->fatal_errors) {
		fatal_error key = {
			event->text, profile_label_value(a->p, event->labels, "endpoint"), .site = site_of(a->p, event->stack)};
		uint32_t id = intern_add(&index, &key, offsetof(fatal_error, site) + sizeof(key.site));
		if (id == a->fatal_errors.count) {
			ARRAY_PUSH(a->fatal_errors, key);
		}
		fatal_error *error = &a->fatal_errors.items[id];
		sum_add(&error->count, event->count);
		if (event->start >= error->last_time) {
			error->last_time = event->start;
			error->asked = event->count > 0 ? event->value / event->count : 0;
		}
	}
	intern_free(&index);
	ARRAY_SORT(a->fatal_errors, most_frequent_first);
}

static slow_request describe_request(const profile *p, const timeline *of)
{
	const profile_request *request = &of->request;
	slow_request slow = {request,
		.duration_read =
			MIN(request->start + request->duration, p->summary.span.last) - MAX(request->start, p->summary.span.first)};
	ranking leaves = {0};
	ARRAY_EACH (sample, of->samples) {
		ranking_at(&leaves, profile_stack_leaf(p, sample->stack)->function)->self += sample->duration;
	}
	ARRAY_EACH (leaf, leaves.rows) {
		if (leaf->self > slow.hottest_time) {
			slow.hottest = (function_id) leaf->key;
			slow.hottest_time = leaf->self;
		}
	}
	ranking_free(&leaves);
	return slow;
}

analysis analysis_new(aggregate *data, profile_type type)
{
	analysis a = {data, data->p, &data->requests, type, .total = profile_total(data->p, type)};
	a.calls = call_tree_new(a.p, &data->stacks, types[type].measure, CALLS_WITHOUT_OPERATIONS);
	find_meta(&a);
	find_modes(&a);
	find_exceptions_and_compilation(&a);
	find_fatal_errors(&a);
	ARRAY_EACH (each, data->timelines.all) {
		ARRAY_PUSH(a.slowest, describe_request(a.p, each));
	}
	ARRAY_EACH (each, data->requests.endpoints) {
		a.peak_memory = MAX(a.peak_memory, each->peak_memory);
	}
	a.death = data->heaps.deaths.count ? &data->heaps.deaths.items[data->heaps.deaths.count - 1].heap : NULL;
	a.growth = growth_new(a.p, &data->heaps.rises);
	a.retainers = retainers_new(a.p, data->retentions.all.items, data->retentions.all.count);
	a.operations = operation_costs_new(data);
	a.overhead = overhead_of(a.p);
	return a;
}

static void free_answers(analysis *a)
{
	call_tree_free(&a->calls);
	ranking_free(&a->meta);
	ranking_free(&a->exceptions);
	ARRAY_FREE(a->modes);
	ARRAY_FREE(a->fatal_errors);
	ARRAY_FREE(a->slowest);
	growth_free(&a->growth);
	retainers_free(&a->retainers);
	operation_costs_free(&a->operations);
}

void analysis_free(analysis *a)
{
	free_answers(a);
	aggregate_free(a->data);
}

void analysis_fold(analysis *a)
{
	aggregate *folded = a->data->folded.count ? a->data : folding_apply(a->data);
	if (a->requests != &folded->requests) {
		free_answers(a);
		*a = analysis_new(folded, a->type);
	}
}

int64_t analysis_divisor(const analysis *a, profile_type type)
{
	return type_is_level(type) ? 0 : type_is_counted(type) ? a->operations.seen.served : a->requests->served;
}

bool analysis_measured(const analysis *a, profile_type type)
{
	return type == TYPE_RETAINED ? a->data->retentions.count > 0 : !type_is_counted(type) || a->operations.seen.some;
}

int64_t analysis_samples(const profile *p, profile_type type)
{
	return profile_samples(p, type_sampled_measure(type));
}

int64_t analysis_effective_samples(const profile *p, profile_type type)
{
	return profile_effective_samples(p, type_sampled_measure(type));
}

const char *analysis_meta(const analysis *a, const char *key, size_t *values)
{
	string_id commonest = 0;
	size_t count = 0;
	ARRAY_EACH (pair, a->meta.rows) {
		if (strcmp(profile_string(a->p, KEY_HIGH(pair->key)), key) == 0 && !count++) {
			commonest = KEY_LOW(pair->key);
		}
	}
	if (values) {
		*values = count;
	}
	return profile_string(a->p, commonest);
}

bool analysis_had_probe(const analysis *a, const char *probe)
{
	coverage seen = coverage_new(a->data, probe);
	coverage_free(&seen);
	return seen.some;
}

ranking analysis_by_label(const analysis *a, const char *key)
{
	ranking values = {0};
	ARRAY_EACH (each, a->data->totals) {
		int64_t value = measure_of(types[a->type].measure, each->key.kind, each->values);
		if (value) {
			ranking_row *row = ranking_at(&values, profile_label_value(a->p, each->key.labels, key));
			row->total = row->self += value;
		}
	}
	ranking_sort_by_self(&values);
	return values;
}

ranking analysis_heap_sites(const profile *p, const profile_heap *heap)
{
	ranking sites = {0};
	ARRAY_EACH (entry, *heap) {
		ranking_at(&sites, site_of(p, entry->stack))->self += entry->bytes;
	}
	ranking_sort_by_self(&sites);
	return sites;
}

double sampling_rate(const sampling_mode *of, unsigned state)
{
	return of->time[state] > 0 ? (double) of->observations[state] * NS_PER_SECOND / (double) of->time[state] : 0;
}
