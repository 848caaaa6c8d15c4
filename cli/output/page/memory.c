#include "output/page/memory.h"

#include <string.h>

#include "output/page/keepers.h"
#include "output/report_json.h"
#include "store/site.h"

#define CURVES_MAX 256
#define SITES_MAX 10
/* The bytes of the page for the tables of keepers: the one of all heaps, the curves' together, and each death's. */
#define KEEPERS_ROOM 200000
#define CURVES_KEEPERS_ROOM 800000
#define DEATH_KEEPERS_ROOM 6000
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
			ARRAY_EACH (entry, each->heap) {
				entry->labels = profile_add_host(data->p, entry->labels, each->heap.segment);
				contexts_weigh(contexts, entry->labels, LEAST_WEIGHT / (double) each->heap.count);
			}
		}
	}
	ARRAY_EACH (event, data->fatal_errors) {
		contexts_weigh(contexts, event->labels, 1.0 / (double) data->fatal_errors.count);
	}
}

static uint16_t kind_of(const snapshot *of)
{
	return of->heap.kind == SONDE_HEAP_LIVE    ? SONDE_SAMPLE_HEAP
		: of->heap.kind == SONDE_HEAP_RETAINED ? SONDE_SAMPLE_RETAINED
											   : SONDE_SAMPLE_HEAP_PEAK;
}

void memory_add_snapshots(aggregate *data)
{
	ARRAY_EACH (each, data->stacks) {
		each->values[0] = kind_is_in(each->key.kind, HEAP_KINDS) ? 0 : each->values[0];
	}
	uint32_t numbers[KINDS] = {0};
	ARRAY_EACH (curve, data->heaps.curves) {
		ARRAY_EACH (each, curve->snapshots) {
			cell_key key = {.detail = numbers[kind_of(each)]++, .kind = kind_of(each)};
			ARRAY_EACH (entry, each->heap) {
				key.stack = entry->stack;
				key.labels = entry->labels;
				ARRAY_PUSH(data->stacks, (cell){key, {entry->bytes}});
			}
		}
	}
}

/* As in the reader, a snapshot passes a filter of labels if its own do, or those of an entry. Resampling may drop
 * the entry, so the cells cannot tell. */
static void write_contexts(const snapshots *all, const char *name, page_contexts *contexts, page *to)
{
	ARRAY_EACH (each, *all) {
		ranking found = {0};
		ranking_at(&found, contexts_id(contexts, each->heap.labels));
		ARRAY_EACH (entry, each->heap) {
			ranking_at(&found, contexts_id(contexts, entry->labels));
		}
		page_number(to, (int64_t) found.rows.count);
		ARRAY_EACH (row, found.rows) {
			page_number(to, (int64_t) row->key);
		}
		ranking_free(&found);
	}
	page_end_column(to, name, "snapshot.contexts");
}

/* For any selection, the page shows each thread's snapshot of the highest rank, and the later one of two alike. */
static void write_snapshots(const aggregate *data, profile_type type, page_contexts *contexts, page *to)
{
	snapshots all = {0};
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
	write_contexts(&all, name, contexts, to);
	PAGE_COLUMN(to, name, "snapshot.rank", i, all.count, type == TYPE_HEAP_PEAK ? all.items[i].heap.used : 0);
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

static const thread_retentions *retentions_of(const aggregate *data, const heap_curve *curve)
{
	ARRAY_EACH (each, data->retentions.all) {
		const profile_heap *heap = &each->last.paths.heap;
		if (heap->segment->process == curve->segment->process && heap->thread == curve->thread) {
			return each;
		}
	}
	return NULL;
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
	size_t room = MIN(KEEPERS_ROOM, CURVES_KEEPERS_ROOM / MIN(MAX(data->retentions.all.count, 1), CURVES_MAX));
	for (size_t i = 0; i < MIN(curves->count, CURVES_MAX); i++) {
		const heap_curve *curve = &curves->items[i];
		const thread_retentions *own = retentions_of(data, curve);
		json_array_append_new(list,
			json_pack("{sI sI sI so so}", "pid", INT(curve->segment->pid), "thread", INT(curve->thread), "pointCount",
				INT(curve->points.count), "growth", growth_of(data, curve), "keepers",
				keepers_json(data->p, own, own != NULL, room)));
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

static json_t *keepers_at(const aggregate *data, const profile_event *death)
{
	ARRAY_EACH (each, data->retentions.deaths) {
		const profile_heap *heap = &each->paths.heap;
		if (heap->segment->process == death->segment->process && heap->request_id == death->request_id) {
			return joined_json(keepers_json(data->p, &(thread_retentions){.last = *each}, 1, DEATH_KEEPERS_ROOM),
				json_pack("{si}", "bucket", axis_step(&data->shape.axis, heap->time)));
		}
	}
	return json_null();
}

static void write_deaths(const aggregate *data, page_contexts *contexts, page *to)
{
	const profile *p = data->p;
	json_t *list = json_array();
	int64_t count = 0;
	ARRAY_EACH (death, data->fatal_errors) {
		bool at_limit = strcmp(profile_string(p, death->text), SONDE_FATAL_MEMORY_LIMIT) == 0;
		sum_add(&count, at_limit ? death->count : 0);
		if (at_limit && json_array_size(list) < HEAPS_DEATHS_MAX) {
			json_array_append_new(list,
				json_pack("{sI si si sI sI ss? so so so}", "time", INT(death->start - data->shape.axis.start), "bucket",
					axis_step(&data->shape.axis, death->start), "context", contexts_id(contexts, death->labels), "pid",
					INT(death->segment->pid), "bytes", INT(death->value / MAX(death->count, 1)), "endpoint",
					profile_text(p, profile_label_value(p, death->labels, "endpoint")), "site",
					site_json(p, site_of(p, death->stack)), "heap", heap_json(p, heap_at(data, death), SITES_MAX),
					"keepers", keepers_at(data, death)));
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
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		if (type_is_level(type)) {
			write_snapshots(data, type, contexts, to);
		}
	}
	if (data->shape.heap_period > 1) {
		page_note(to, "The stacks of the heap are kept for one snapshot of each process in every %s.",
			units_duration(data->shape.axis.width * data->shape.heap_period).text);
	}
	page_set(
		to, "keepers", keepers_json(data->p, data->retentions.all.items, data->retentions.all.count, KEEPERS_ROOM));
	write_curves(data, contexts, to);
	write_deaths(data, contexts, to);
}
