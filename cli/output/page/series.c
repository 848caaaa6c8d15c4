#include "output/page/series.h"

#include "store/resampler.h"

#define WEIGHT 1e12

void series_fit(page_series *series, size_t limit, cells *used)
{
	measure own = {1U << series->kind, series->value};
	double total = 0;
	size_t count = 0;
	ARRAY_EACH (each, *series->from) {
		total += (double) measure_of(own, each->key.kind, each->values);
		count += measure_of(own, each->key.kind, each->values) != 0;
	}
	/* The seed is fixed, so that the same recordings give the same page. */
	resampler thinning = {.quantum = series->quantum = count > limit ? (int64_t) (total / (double) limit) + 1 : 0};
	series->shown.count = 0;
	ARRAY_EACH (each, *series->from) {
		int64_t value = resample(&thinning, measure_of(own, each->key.kind, each->values));
		if (value) {
			ARRAY_PUSH(series->shown, (cell){each->key, {value}});
			ARRAY_PUSH(*used, (cell){{.stack = each->key.stack}, {(int64_t) (WEIGHT * (double) value / total) + 1}});
		}
	}
}

static int64_t common_divisor(const page_series *series)
{
	int64_t divisor = 0;
	ARRAY_EACH (each, series->shown) {
		for (int64_t other = each->values[0]; other > 0;) {
			int64_t rest = divisor % other;
			divisor = other;
			other = rest;
		}
	}
	return MAX(divisor, 1);
}

void series_write(page_series *series, const char *suffix, page *to)
{
	ARRAY_EACH (each, series->shown) {
		each->key.stack = to->calls.nodes[each->key.stack];
	}
	ARRAY_SORT(series->shown, cells_compare);
	const cell *all = series->shown.items;
	size_t count = series->shown.count;
	int64_t divisor = common_divisor(series);
	char *name = memory_printf("%s%s", series->name, suffix);
	json_object_set_new(json_object_get(to->payload, "quanta"), name, json_integer(divisor));
	PAGE_COLUMN(to, name, "step", i, count, all[i].key.stack - (i ? all[i - 1].key.stack : 0));
	PAGE_COLUMN(to, name, "context", i, count, all[i].key.labels);
	PAGE_COLUMN(to, name, "slot", i, count, all[i].key.step + all[i].key.detail);
	PAGE_COLUMN(to, name, "value", i, count, all[i].values[0] / divisor);
	free(name);
}
