#include "output/page/endpoints.h"

#include "analysis/latency.h"
#include "analysis/split.h"
#include "output/report_json.h"

/* Without the empty buckets at either end. */
static json_t *latency_json(const endpoint *of)
{
	latency found = latency_of(of);
	size_t first = 0, end = LATENCY_BUCKETS;
	while (end > 0 && !found.counts[end - 1]) {
		end--;
	}
	while (first < end && !found.counts[first]) {
		first++;
	}
	json_t *counts = json_array();
	for (size_t bucket = first; bucket < end; bucket++) {
		json_array_append_new(counts, json_integer(found.counts[bucket]));
	}
	return json_pack("{sI so sI sI sI}", "first", INT(first), "counts", counts, "p50", INT(endpoint_percentile(of, 50)),
		"p95", INT(endpoint_percentile(of, 95)), "p99", INT(endpoint_percentile(of, 99)));
}

static json_t *endpoint_json(const char *name, const endpoint *of, const time_split *split, size_t merged)
{
	/* Until a request ends, only samples can tell its CPU time. */
	bool has_cpu = of->durations.count || split->parts[SPLIT_CPU];
	return json_pack("{ss sI sI sI sI sb sI so? so?}", "name", name, "merged", INT(merged), "count", INT(of->count),
		"finished", INT(of->durations.count), "failures", INT(of->failures), "script", !of->served, "time",
		INT(of->duration), "latency", of->durations.count ? latency_json(of) : NULL, "split",
		has_cpu ? split_json(split) : NULL);
}

static void merge(endpoint *into, time_split *into_split, const endpoint *from, const time_split *split)
{
	endpoint_add_sums(into, from);
	durations_add_all(&into->durations, &from->durations);
	for (split_part part = 0; part < SPLIT_PARTS; part++) {
		sum_add(&into_split->parts[part], split->parts[part]);
	}
	into_split->measured |= split->measured;
}

json_t *page_endpoints_json(const analysis *a, const page_contexts *contexts)
{
	time_splits splits = splits_by_endpoint(a);
	requests others = {0};
	time_split others_split = {0};
	size_t merged = 0;
	json_t *list = json_array(), *bounds = json_array();
	for (size_t i = 0; i < splits.count; i++) {
		const endpoint *each = &a->requests->endpoints.items[i];
		const char *name = profile_string(a->p, each->name);
		if (!each->name || contexts_keep(contexts, "endpoint", name)) {
			json_array_append_new(list, endpoint_json(name, each, &splits.items[i], 0));
		} else {
			merge(ARRAY_AT(others.endpoints, 0), &others_split, each, &splits.items[i]);
			merged++;
		}
	}
	if (merged) {
		requests_finish(&others);
		json_array_append_new(list, endpoint_json(CONTEXTS_OTHER, others.endpoints.items, &others_split, merged));
	}
	for (size_t bucket = 0; bucket <= LATENCY_BUCKETS; bucket++) {
		json_array_append_new(bounds, json_integer(latency_bound(bucket)));
	}
	requests_free(&others);
	ARRAY_FREE(splits);
	return json_pack("{so so}", "endpoints", list, "latencyBounds", bounds);
}
