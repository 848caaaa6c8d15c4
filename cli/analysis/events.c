#include "analysis/events.h"

#include "store/sum.h"
#include "analysis/site.h"

static void add_fatal(events *to, const profile *p, const profile_event *event)
{
	fatal_error key = {
		.text = event->text,
		.endpoint = event->request ? event->request->endpoint : 0,
		.site = site_of(p, event->stack),
	};
	uint32_t fields[] = {key.text, key.endpoint, key.site};
	uint32_t id = intern_add(&to->fatal_index, fields, sizeof(fields));
	if (id == to->fatals.count) {
		ARRAY_PUSH(to->fatals, key);
	}
	fatal_error *error = &to->fatals.items[id];
	sum_add(&error->count, event->count);
	if (event->start >= error->last_time) {
		error->last_time = event->start;
		error->asked = event->count > 0 ? event->value / event->count : 0;
	}
}

void events_add(events *to, const profile *p, const profile_event *event)
{
	event_sums *sums = &to->kinds[event->kind];
	sum_add(&sums->count, event->count);
	sum_add(&sums->duration, event->duration);
	sum_add(&sums->value, event->value);
	if (event->kind == SONDE_EVENT_FATAL) {
		add_fatal(to, p, event);
	}
}

void events_add_heap(events *to, const profile *p, const profile_heap *heap)
{
	if (heap->kind != SONDE_HEAP_LIMIT || heap->time < to->death.time) {
		return;
	}
	to->death.time = heap->time;
	to->death.used = heap->used;
	to->death.limit = heap->limit;
	ranking_free(&to->death.sites);
	for (size_t i = 0; i < heap->count; i++) {
		ranking_at(&to->death.sites, site_of(p, heap->entries[i].stack))->self += heap->entries[i].bytes;
	}
}

static int most_frequent_first(const void *left, const void *right)
{
	const fatal_error *a = left, *b = right;
	return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(b->last_time, a->last_time);
}

void events_finish(events *to)
{
	ARRAY_SORT(to->fatals, most_frequent_first);
	ranking_sort_by_self(&to->death.sites);
}

void events_free(events *of)
{
	ARRAY_FREE(of->fatals);
	ranking_free(&of->death.sites);
	intern_free(&of->fatal_index);
}
