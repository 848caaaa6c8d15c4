#include "analysis/analysis.h"

#include <string.h>

#include "analysis/site.h"

static void add_meta(analysis *a, const profile_segment *segment)
{
	if (segment == a->segment) {
		return;
	}
	a->segment = segment;
	profile_labels meta = profile_labels_at(a->p, segment->meta);
	for (size_t i = 0; i < meta.count; i++) {
		ranking_at(&a->meta, MAP_KEY(meta.items[i].key, meta.items[i].value))->self++;
	}
}

static bool is_compiling(const profile *p, stack_id stack)
{
	const profile_function *leaf = profile_function_at(p, profile_stack_leaf(p, stack)->function);
	return leaf->kind == SONDE_FUNCTION_MARKER && strcmp(profile_string(p, leaf->name), SONDE_MARKER_COMPILE) == 0;
}

static void on_sample(void *context, const profile_sample *sample)
{
	analysis *a = context;
	int64_t value = sample->values[a->type];
	add_meta(a, sample->segment);
	model_add(&a->values, sample, MODEL_TYPE(a->type) | MODEL_TYPE(TYPE_WALL) | MODEL_TYPE(TYPE_ALLOC));
	sampling_add_sample(&a->sampling, a->p, sample);
	requests_add_sample(&a->requests, a->p, sample);
	if (value) {
		ranking_at(&a->labels, sample->labels)->self += value;
		a->script_value += sample->request && sample->request->kind == SONDE_REQUEST_SCRIPT ? value : 0;
	}
	if (sample->kind == SAMPLE_EXCEPTION) {
		uint64_t key = MAP_KEY(sample->exception, site_of(a->p, sample->stack));
		ranking_at(&a->exceptions, key)->self += sample->values[TYPE_EXCEPTIONS];
	}
}

static void on_request(void *context, const profile_request *request)
{
	analysis *a = context;
	add_meta(a, request->segment);
	requests_add(&a->requests, request);
}

static void on_event(void *context, const profile_event *event)
{
	analysis *a = context;
	events_add(&a->events, a->p, event);
}

static void on_heap(void *context, const profile_heap *heap)
{
	analysis *a = context;
	events_add_heap(&a->events, a->p, heap);
	growth_add_heap(&a->growth, a->p, heap);
}

static void on_process_end(void *context, const profile_segment *last)
{
	analysis *a = context;
	requests_end_process(&a->requests, last);
	growth_end_process(&a->growth);
}

profile_visitor analysis_start(analysis *a, profile *p, profile_type type, size_t slowest_max)
{
	*a = (analysis){.p = p, .type = type, .requests.slowest_max = slowest_max};
	return (profile_visitor){
		.context = a,
		.sample = on_sample,
		.request = on_request,
		.event = on_event,
		.heap = on_heap,
		.process_end = on_process_end,
	};
}

void analysis_finish(analysis *a)
{
	model_finish(&a->values);
	for (stack_id stack = 1; stack < a->p->stacks.count; stack++) {
		int64_t time = model_self(&a->values, TYPE_WALL, stack);
		a->compile_time += time && is_compiling(a->p, stack) ? time : 0;
	}
	a->costs = costs_new(a->p, &a->values, a->type);
	requests_finish(&a->requests);
	events_finish(&a->events);
	growth_finish(&a->growth);
	ranking_sort_by_self(&a->exceptions);
	ranking_sort_by_self(&a->meta);
}

void analysis_free(analysis *a)
{
	costs_free(&a->costs);
	sampling_free(&a->sampling);
	requests_free(&a->requests);
	events_free(&a->events);
	growth_free(&a->growth);
	ranking_free(&a->labels);
	ranking_free(&a->exceptions);
	ranking_free(&a->meta);
	model_free(&a->values);
}

int64_t analysis_divisor(const analysis *a)
{
	return a->type == TYPE_HEAP || a->type == TYPE_HEAP_PEAK ? 0 : a->requests.served;
}

int64_t analysis_samples(const analysis *a)
{
	int64_t samples = a->p->summary.samples[a->type];
	for (size_t i = 0; (a->type == TYPE_WALL || a->type == TYPE_WAIT) && i < a->sampling.modes.count; i++) {
		samples -= a->sampling.modes.items[i].observations[SAMPLE_QUEUE];
	}
	return samples;
}

const char *analysis_meta(const analysis *a, const char *key)
{
	for (size_t i = 0; i < a->meta.rows.count; i++) {
		uint64_t pair = a->meta.rows.items[i].key;
		if (strcmp(profile_string(a->p, KEY_HIGH(pair)), key) == 0) {
			return profile_string(a->p, KEY_LOW(pair));
		}
	}
	return "";
}

ranking analysis_by_label(const analysis *a, const char *key)
{
	ranking values = {0};
	for (size_t i = 0; i < a->labels.rows.count; i++) {
		const ranking_row *set = &a->labels.rows.items[i];
		ranking_row *row = ranking_at(&values, profile_label_value(a->p, (labels_id) set->key, key));
		row->self += set->self;
		row->total += set->self;
	}
	ranking_sort_by_self(&values);
	return values;
}
