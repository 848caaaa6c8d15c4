#include "output/page/memory.h"

#include <string.h>

#include "output/report_json.h"
#include "store/site.h"

#define CURVES_MAX 256
#define SITES_MAX 10
/* Enough to keep a label set that nothing else uses, and too little to displace one. */
#define LEAST_WEIGHT 1e-9

static int growing_and_largest_first(const void *left, const void *right)
{
	const heap_curve *a = left, *b = right;
	int order = a->rose != b->rose ? COMPARE(b->rose, a->rose) : COMPARE(b->largest, a->largest);
	order = order ? order : COMPARE(a->segment->process, b->segment->process);
	return order ? order : COMPARE(a->thread, b->thread);
}

static int latest_first(const void *left, const void *right)
{
	const profile_event *a = left, *b = right;
	return a->start != b->start ? COMPARE(b->start, a->start) : COMPARE(a->segment->process, b->segment->process);
}

void memory_weigh(aggregate *data, page_contexts *contexts)
{
	ARRAY_SORT(data->heaps.curves, growing_and_largest_first);
	ARRAY_SORT(data->fatal_errors, latest_first);
	ARRAY_EACH (curve, data->heaps.curves) {
		ARRAY_EACH (point, curve->points) {
			contexts_weigh(contexts, point->labels, LEAST_WEIGHT);
		}
		ARRAY_EACH (each, curve->snapshots) {
			contexts_weigh(contexts, each->heap.labels, LEAST_WEIGHT);
		}
	}
	ARRAY_EACH (event, data->fatal_errors) {
		contexts_weigh(contexts, event->labels, 1.0 / (double) data->fatal_errors.count);
	}
}

static uint16_t kind_of(const snapshot *of)
{
	return of->heap.kind == SONDE_HEAP_LIVE ? SONDE_SAMPLE_HEAP : SONDE_SAMPLE_HEAP_PEAK;
}

void memory_add_snapshots(aggregate *data)
{
	ARRAY_EACH (each, data->stacks) {
		each->values[0] = kind_is_in(each->key.kind, HEAP_KINDS) ? 0 : each->values[0];
	}
	uint32_t numbers[KINDS] = {0};
	ARRAY_EACH (curve, data->heaps.curves) {
		ARRAY_EACH (each, curve->snapshots) {
			cell_key key = {0, each->heap.labels, numbers[kind_of(each)]++, 0, kind_of(each)};
			ARRAY_EACH (entry, each->heap) {
				key.stack = entry->stack;
				ARRAY_PUSH(data->stacks, (cell){key, {entry->bytes}});
			}
		}
	}
}

/* For any selection, the page shows each thread's snapshot of the highest rank, and the later one of two alike. */
static void write_snapshots(const aggregate *data, profile_type type, page_contexts *contexts, page *to)
{
	ARRAY(snapshot) all = {0};
	ARRAY_EACH (curve, data->heaps.curves) {
		ARRAY_EACH (each, curve->snapshots) {
			if (kind_is_in(kind_of(each), types[type].measure.kinds)) {
				ARRAY_PUSH(all, (snapshot){each->heap, .number = (uint64_t) (curve - data->heaps.curves.items)});
			}
		}
	}
	const char *name = types[type].name;
	PAGE_COLUMN(to, name, "snapshot.thread", i, all.count, all.items[i].number);
	PAGE_COLUMN(to, name, "snapshot.bucket", i, all.count, axis_step(&data->shape.axis, all.items[i].heap.time));
	PAGE_COLUMN(to, name, "snapshot.context", i, all.count, contexts_id(contexts, all.items[i].heap.labels));
	PAGE_COLUMN(to, name, "snapshot.rank", i, all.count, type == TYPE_HEAP ? 0 : all.items[i].heap.used);
	ARRAY_FREE(all);
}

static json_t *growth_of(const aggregate *data, const heap_curve *curve)
{
	ARRAY(heap_rise) own = {0};
	ARRAY_EACH (rise, data->heaps.rises.all) {
		if (curve->rose && rise->segment->process == curve->segment->process && rise->thread == curve->thread) {
			ARRAY_PUSH(own, *rise);
		}
	}
	growth_trend trend = growth_trend_of(data->p, own.items, own.count, own.count && own.items->requests > 0);
	json_t *result = trend_json(data->p, &trend);
	ARRAY_FREE(trend.sites);
	ARRAY_FREE(own);
	return result;
}

static void write_curves(const aggregate *data, page_contexts *contexts, page *to)
{
	const __typeof__(data->heaps.curves) *curves = &data->heaps.curves;
	int64_t *ends = memory_alloc(profile_process_count(data->p), sizeof(*ends));
	ARRAY_EACH (segment, data->p->segments) {
		ends[(*segment)->process] = MAX(ends[(*segment)->process], (*segment)->sampled.last);
	}
	PAGE_COLUMN(to, "thread", "lastBucket", i, curves->count,
		axis_step(&data->shape.axis,
			(curves->items[i].stopped ? curves->items[i].stopped : ends[curves->items[i].segment->process]) - 1));
	free(ends);
	json_t *list = json_array();
	for (size_t i = 0; i < MIN(curves->count, CURVES_MAX); i++) {
		const heap_curve *curve = &curves->items[i];
		json_array_append_new(list,
			json_pack("{sI sI sI so}", "pid", INT(curve->segment->pid), "thread", INT(curve->thread), "pointCount",
				INT(curve->points.count), "growth", growth_of(data, curve)));
		ARRAY_EACH (point, curve->points) {
			page_number(to, point->step);
			page_number(to, contexts_id(contexts, point->labels));
			page_number(to, point->used);
			page_number(to, point->limit);
		}
	}
	page_end_column(to, "usage", "points");
	page_set(to, "heaps", list);
	if (curves->count > CURVES_MAX) {
		page_note(to, "Memory over time is of the %d growing or largest of %s processes.", CURVES_MAX,
			units_count((int64_t) curves->count).text);
	}
}

static const profile_heap *heap_at(const aggregate *data, const profile_event *death)
{
	ARRAY_EACH (each, data->heaps.deaths) {
		if (each->heap.segment->process == death->segment->process && each->heap.request_id == death->request_id) {
			return &each->heap;
		}
	}
	return NULL;
}

static void write_deaths(const aggregate *data, page_contexts *contexts, page *to)
{
	const profile *p = data->p;
	json_t *list = json_array();
	int64_t count = 0;
	ARRAY_EACH (death, data->fatal_errors) {
		bool at_limit = strcmp(profile_string(p, death->text), "memory limit") == 0;
		sum_add(&count, at_limit ? death->count : 0);
		if (at_limit && json_array_size(list) < HEAPS_DEATHS_MAX) {
			json_array_append_new(list,
				json_pack("{sI si si sI sI ss? so so}", "time", INT(death->start - data->shape.axis.start), "bucket",
					axis_step(&data->shape.axis, death->start), "context", contexts_id(contexts, death->labels), "pid",
					INT(death->segment->pid), "bytes", INT(death->value / MAX(death->count, 1)), "endpoint",
					profile_text(p, profile_label_value(p, death->labels, "endpoint")), "site",
					site_json(p, site_of(p, death->stack)), "heap", heap_json(p, heap_at(data, death), SITES_MAX)));
		}
	}
	if (count > (int64_t) json_array_size(list)) {
		page_note(to, "Of %s deaths at the memory limit, the latest %zu are listed.", units_count(count).text,
			json_array_size(list));
	}
	page_set(to, "deaths", list);
	page_set(to, "deathCount", json_integer(count));
}

void memory_write(const aggregate *data, page_contexts *contexts, page *to)
{
	write_snapshots(data, TYPE_HEAP, contexts, to);
	write_snapshots(data, TYPE_HEAP_PEAK, contexts, to);
	if (data->shape.heap_period > 1) {
		page_note(to, "The stacks of the heap are kept for one snapshot of each process in every %s.",
			units_duration(data->shape.axis.width * data->shape.heap_period).text);
	}
	write_curves(data, contexts, to);
	write_deaths(data, contexts, to);
}
