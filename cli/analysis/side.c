#include "analysis/side.h"

#include <math.h>

/* What the allocation interval is taken for where a sample does not reveal it. */
#define INTERVAL_GUESS (512 << 10)

/* Welford's running mean and sum of squared deviations. */
typedef struct {
	double count, mean, squares;
} spread;

typedef struct {
	side *into;
	double variance;
	map times; /* of the current process: by request, the time that counts */
	map endpoints; /* of the current process: by request, its endpoint + 1 */
	ARRAY(spread) spreads; /* by endpoint */
} gathering;

/* A block that was sampled with the chance p stands for 1/p blocks, and adds value^2 * (1 - p) to the variance. */
static double sample_variance(const profile_sample *sample, profile_type type)
{
	double value = (double) sample->values[type];
	if (type_unit(type) == UNIT_COUNT) {
		return value * (value - 1);
	}
	double blocks = (double) (type == TYPE_ALLOC ? sample->values[TYPE_ALLOC_COUNT] : sample->blocks);
	return type == TYPE_ALLOC && blocks > 1 ? value * value * (1 - 1 / blocks) : value * fmin(value, INTERVAL_GUESS);
}

static void on_sample(void *context, const profile_sample *sample)
{
	gathering *g = context;
	side *into = g->into;
	int64_t value = sample->values[into->type];
	if (sample->kind == SAMPLE_ALLOC) {
		into->allocated += (double) sample->values[TYPE_ALLOC];
		into->allocated_variance += sample_variance(sample, TYPE_ALLOC);
	}
	if (!value) {
		return;
	}
	if (sample->kind == SAMPLE_QUEUE) {
		into->cpu_queue += value;
		return;
	}
	model_add(&into->values, sample, MODEL_TYPE(into->type) | MODEL_TYPE(TYPE_CPU));
	into->total += value;
	into->samples += !sample->filler;
	into->cpu_samples += !sample->filler && sample->kind == SAMPLE_CPU;
	if (type_unit(into->type) == UNIT_NANOSECONDS) {
		*map_at(&g->times, sample->request_id) += (uint64_t) value;
	} else {
		g->variance += sample_variance(sample, into->type);
	}
}

static void on_request(void *context, const profile_request *request)
{
	gathering *g = context;
	if (request->kind == SONDE_REQUEST_SCRIPT) {
		g->into->scripts++;
	} else {
		g->into->served++;
		*map_at(&g->endpoints, request->id) = request->endpoint + 1;
	}
}

static void on_process_end(void *context, const profile_segment *last)
{
	gathering *g = context;
	const map_entry *request;
	for (size_t at = 0; (request = map_next(&g->endpoints, &at));) {
		spread *of = ARRAY_AT(g->spreads, request->value - 1);
		double time = (double) map_get(&g->times, request->key), step = time - of->mean;
		of->mean += step / ++of->count;
		of->squares += step * (time - of->mean);
	}
	map_free(&g->times);
	map_free(&g->endpoints);
}

bool side_read(side *into, const query *what)
{
	*into = (side){.p = profile_new(), .type = what->type};
	gathering g = {.into = into};
	profile_visitor visitor = {
		.context = &g, .sample = on_sample, .request = on_request, .process_end = on_process_end};
	bool ok = query_read(what, into->p, &visitor);
	model_finish(&into->values);

	if (type_unit(into->type) == UNIT_NANOSECONDS) {
		into->grain = (double) into->total / fmax(1, (double) into->samples);
	} else if (into->total) {
		into->grain = g.variance / (double) into->total;
	}
	for (size_t i = 0; i < g.spreads.count; i++) {
		into->request_variance += g.spreads.items[i].squares / (double) into->served;
	}
	ARRAY_FREE(g.spreads);
	return ok;
}

void side_free(side *of)
{
	model_free(&of->values);
	profile_free(of->p);
}
