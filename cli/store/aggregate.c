#include "store/aggregate.h"

#include <string.h>

#include "store/identity.h"

/* What the allocation interval is taken for where a sample does not reveal it. */
#define INTERVAL_GUESS (512 << 10)

aggregate *aggregate_new(const aggregate_shape *shape)
{
	aggregate *a = memory_alloc(1, sizeof(*a));
	a->p = profile_new();
	a->p->known_names = shape->keeps & KEEP_NAMES;
	a->shape = *shape;
	a->timelines.choice = shape->timelines;
	a->heaps.axis = shape->axis;
	a->heaps.period = shape->heap_period;
	return a;
}

static void on_segment(void *context, const profile_segment *segment)
{
	aggregate *a = context;
	cell_detail detail;
	memset(&detail, 0, sizeof(detail));
	detail.meta = segment->meta;
	a->meta_detail = cells_add_detail(&a->totals, &detail);
	a->labels = UINT32_MAX;
	spreads_begin_segment(&a->spreads, a->p, segment);
	/* Seeded by the segment, so that the result does not depend on what was read before. */
	uint64_t seed;
	memcpy(&seed, segment->id, sizeof(seed));
	for (unsigned kind = 0; kind < KINDS; kind++) {
		a->resamplers[kind][0] = (resampler){a->shape.quanta[kind][0], seed + kind, 0};
		a->resamplers[kind][1] = (resampler){a->shape.quanta[kind][1], seed + kind, 0};
	}
}

static labels_id with_host(aggregate *a, labels_id labels, const profile_segment *segment)
{
	if (labels != a->labels) {
		a->labels = labels;
		a->hosted_labels = profile_add_host(a->p, labels, segment);
	}
	return a->hosted_labels;
}

static inline void add_cell(aggregate *a, cell_key key, int64_t first, int64_t second)
{
	unsigned keeps = a->shape.keeps;
	if (keeps & KEEP_OVERVIEW) {
		cells_queue(&a->totals, (cell_key){0, key.labels, a->meta_detail, key.step, key.kind}, first, second);
	}
	key.labels = (keeps & KEEP_LABELS) || key.kind == SONDE_SAMPLE_EXCEPTION ? key.labels : 0;
	if (a->shape.quanta[key.kind][0]) {
		first = resample(&a->resamplers[key.kind][0], first);
		second = kind_is_in(key.kind, PAIRED_KINDS) ? resample(&a->resamplers[key.kind][1], second) : 0;
	}
	if (first || second) {
		cells_queue(&a->stacks, key, first, second);
	}
}

/* Spreads a time sample over the steps that it stands for. */
static void add_over_steps(aggregate *a, const profile_sample *sample, cell_key key)
{
	const time_axis *axis = &a->shape.axis;
	int64_t start = sample->time - sample->values[0], end = sample->time;
	uint16_t first = axis_step(axis, sample->request ? MAX(start, sample->request->start) : start);
	for (key.step = axis_step(axis, end - 1); key.step > first; key.step--) {
		int64_t edge = axis->start + key.step * axis->width;
		add_cell(a, key, end - edge, 0);
		end = edge;
	}
	add_cell(a, key, end - start, sample->values[1]);
}

static uint32_t detail_of(aggregate *a, const profile_sample *sample)
{
	cell_detail detail;
	memset(&detail, 0, sizeof(detail));
	cell_detail_set_span(&detail, sample);
	if (a->shape.keeps & KEEP_SERVICES) {
		detail.service = sample->segment->labels;
		detail.web = sample_request_kind(sample) == SONDE_REQUEST_WEB;
	}
	return cells_add_detail(&a->stacks, &detail);
}

/* A block that was sampled with the chance p stands for 1/p blocks, and adds value^2 * (1 - p) to the variance. */
static void add_spread(aggregate *a, const profile_sample *sample)
{
	spreads_add_sample(&a->spreads, a->shape.spread, sample);
	if (kind_is_in(sample->kind, TIME_KINDS | SONDE_KIND(OPERATION))) {
		return;
	}
	/* A sum counts as so many samples of one size. */
	int64_t samples = sample->sum ? MAX(sample->sum->observations[0], 1) : 1;
	int64_t blocks = sample->kind == SONDE_SAMPLE_ALLOC ? sample->values[1] / samples : 0;
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		int64_t sum = measure_of(types[type].measure, sample->kind, sample->values), value = sum / samples;
		a->variances[type] += (__int128) sum *
			(types[type].unit == UNIT_COUNT ? MAX(value - 1, 0)
					: blocks > 1            ? value - value / blocks
											: MIN(value, INTERVAL_GUESS));
	}
}

static void add_run(aggregate *a, const profile_sample *sample, labels_id labels)
{
	cell_key key = {sample->stack, labels, .step = axis_step(&a->shape.axis, sample->time)};
	operations_add(&a->operations, key, sample);
	timelines_add_run(&a->timelines, sample);
}

static void on_sample(void *context, const profile_sample *sample)
{
	aggregate *a = context;
	unsigned keeps = a->shape.keeps;
	cell_key key = {sample->stack, sample->labels, .kind = (uint16_t) sample->kind};
	if ((keeps & KEEP_SERVICES) || ((keeps & KEEP_SPANS) && sample->span->has_span)) {
		key.detail = detail_of(a, sample);
	}
	if (keeps & KEEP_OVERVIEW) {
		key.labels = with_host(a, sample->labels, sample->segment);
		if (sample_request_kind(sample) == SONDE_REQUEST_SCRIPT) {
			a->in_scripts[sample->kind][0] += sample->values[0];
			a->in_scripts[sample->kind][1] += sample->values[1];
		}
		if (sample_duration(sample)) {
			timelines_add_sample(&a->timelines, sample);
			operations_add_time(&a->operations, key.labels, sample);
		} else if (sample->kind == SONDE_SAMPLE_OPERATION) {
			add_run(a, sample, key.labels);
		}
	}
	if (keeps & KEEP_DETAILS) {
		key.stack = profile_add_operation_leaf(a->p, key.stack, sample->operation);
	}
	if (a->shape.spread.kinds) {
		add_spread(a, sample);
	}
	if (a->shape.axis.width && sample_duration(sample) && !sample->sum) {
		add_over_steps(a, sample, key);
	} else {
		key.step = axis_step(&a->shape.axis, sample->time);
		add_cell(a, key, sample->values[0], sample->values[1]);
	}
}

static void count_requests(
	aggregate *a, const profile_segment *segment, labels_id labels, int64_t time, unsigned kind, int64_t count)
{
	cell_key key = {0, with_host(a, labels, segment), a->meta_detail, axis_step(&a->shape.axis, time), KIND_REQUEST};
	int64_t scripts = kind == SONDE_REQUEST_SCRIPT ? count : 0;
	cells_queue(&a->totals, key, count - scripts, scripts);
}

static void on_request(void *context, const profile_request *request)
{
	aggregate *a = context;
	requests_add(&a->requests, request);
	retentions_add_request(&a->retentions, request);
	if (a->shape.spread.kinds) {
		spreads_add_request(&a->spreads, request);
	}
	timelines_add_request(&a->timelines, request);
	count_requests(a, request->segment, request->labels, request->start, request->kind, 1);
}

static void on_batch(void *context, const profile_batch *batch)
{
	aggregate *a = context;
	if (!(a->shape.keeps & KEEP_OVERVIEW)) {
		return;
	}
	requests_add_batch(&a->requests, batch);
	if (a->shape.spread.kinds) {
		spreads_add_batch(&a->spreads, batch);
	}
	count_requests(a, batch->segment, batch->labels, batch->time, batch->kind, batch->count);
}

static void add_event_sums(event_sums *to, event_sums added)
{
	sum_add(&to->count, added.count);
	sum_add(&to->duration, added.duration);
	sum_add(&to->value, added.value);
}

static void on_event(void *context, const profile_event *event)
{
	aggregate *a = context;
	add_event_sums(&a->events[event->kind], (event_sums){event->count, event->duration, event->value});
	timelines_add_event(&a->timelines, event);
	recompilations_add(&a->recompilations, a->p, event);
	if (event->kind == SONDE_EVENT_THREAD_STOP) {
		heaps_stop_thread(&a->heaps, event->thread, event->start);
	} else if (event->kind == SONDE_EVENT_FATAL) {
		profile_event copy = event_copy(event);
		copy.labels = with_host(a, event->labels, event->segment);
		ARRAY_PUSH(a->fatal_errors, copy);
	}
}

static void on_heap(void *context, const profile_heap *heap)
{
	aggregate *a = context;
	profile_heap copy = *heap;
	copy.labels = with_host(a, heap->labels, heap->segment);
	heaps_add(&a->heaps, &copy);
}

static void on_retention(void *context, const profile_retention *added)
{
	aggregate *a = context;
	retentions_add(&a->retentions, added);
}

static void on_process_end(void *context, const profile_segment *last)
{
	aggregate *a = context;
	operations_end_process(&a->operations);
	spreads_end_process(&a->spreads);
	timelines_end_process(&a->timelines);
	heaps_end_process(&a->heaps, a->p);
	retentions_end_process(&a->retentions);
	recompilations_end_process(&a->recompilations);
}

profile_visitor aggregate_visitor(aggregate *into)
{
	if (!(into->shape.keeps & KEEP_OVERVIEW)) {
		return (profile_visitor){.context = into, .sample = on_sample, .batch = on_batch};
	}
	into->examples = timelines_visitor(&into->timelines);
	return (profile_visitor){into, on_segment, on_sample, on_request, on_event, on_heap, .process_end = on_process_end,
		.retention = on_retention, .batch = on_batch, .examples = &into->examples};
}

void aggregate_settle(aggregate *of)
{
	cells_finish(&of->stacks);
	cells_finish(&of->totals);
	operations_settle(&of->operations);
}

void aggregate_merge(aggregate *into, aggregate *from, const profile_ids *ids)
{
	cells_merge(&into->stacks, &from->stacks, ids);
	cells_merge(&into->totals, &from->totals, ids);
	for (unsigned kind = 0; kind < KINDS; kind++) {
		sum_add(&into->in_scripts[kind][0], from->in_scripts[kind][0]);
		sum_add(&into->in_scripts[kind][1], from->in_scripts[kind][1]);
	}
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		into->variances[type] += from->variances[type];
	}
	for (size_t kind = 0; kind < EVENT_KINDS; kind++) {
		add_event_sums(&into->events[kind], from->events[kind]);
	}
	recompilations_merge(&into->recompilations, &from->recompilations);
	ARRAY_EACH (event, from->fatal_errors) {
		event_translate(event, ids);
	}
	ARRAY_MOVE(into->fatal_errors, from->fatal_errors);
	requests_merge(&into->requests, &from->requests, ids);
	operations_merge(&into->operations, &from->operations, ids);
	spreads_merge(&into->spreads, &from->spreads, ids);
	timelines_merge(&into->timelines, &from->timelines, ids);
	heaps_merge(&into->heaps, &from->heaps, ids);
	retentions_merge(&into->retentions, &from->retentions, ids);
	aggregate_free(from);
}

void aggregate_finish(aggregate *of)
{
	identity_apply(of->p);
	requests_finish(&of->requests);
	timelines_finish(&of->timelines);
}

void aggregate_free(aggregate *of)
{
	if (of) {
		cells_free(&of->stacks);
		cells_free(&of->totals);
		requests_free(&of->requests);
		operations_free(&of->operations);
		spreads_free(&of->spreads);
		timelines_free(&of->timelines);
		ARRAY_FREE(of->fatal_errors);
		heaps_free(&of->heaps);
		retentions_free(&of->retentions);
		map_free(&of->folded);
		profile_free(of->p);
		free(of);
	}
}
