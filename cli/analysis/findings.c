#include "analysis/findings.h"

#include "analysis/caveats.h"
#include "analysis/cohorts.h"
#include "analysis/finders/finders.h"

/* Of CPU time. Less is only a worker's start. */
#define BETWEEN_JOBS_MIN (100 * NS_PER_MS)

static int weightiest_first(const void *left, const void *right)
{
	const finding *a = left, *b = right;
	int order = COMPARE(b->weight, a->weight);
	order = order ? order : COMPARE(MAP_KEY(a->kind, a->site), MAP_KEY(b->kind, b->site));
	return order ? order : COMPARE(MAP_KEY(a->operation, a->endpoint), MAP_KEY(b->operation, b->endpoint));
}

static void add_doubts(search *s)
{
	int64_t samples = analysis_samples(s->p, TYPE_WALL), served = s->a->requests->served;
	int64_t worth = analysis_effective_samples(s->p, TYPE_WALL);
	s->found.enough_data = worth >= CAVEATS_SAMPLES_ENOUGH || served >= COHORTS_TAIL_PARTS;
	buffer text = {0};
	if (!s->found.enough_data) {
		buffer_printf(&text, "There is too little data to judge%s: %s sample%s", s->found.all.count ? " the rest" : "",
			units_count(samples).text, units_plural(samples));
		buffer_printf(
			&text, served ? " and %s request%s." : "%.0s%.0s.", units_count(served).text, units_plural(served));
	}
	if (s->found.enough_data && !worth) {
		buffer_add_text(&text, "Time was not sampled.");
	}
	int64_t between = measure_sum(types[TYPE_CPU].measure, s->a->data->in_scripts);
	if (s->requests < served + s->a->requests->scripts && between > MAX(s->duration, BETWEEN_JOBS_MIN)) {
		buffer_printf(&text, "%sWhat workers did outside their jobs was not judged.", text.length ? " " : "");
	}
	if (!s->a->operations.seen.some) {
		buffer_printf(&text, "%sQueries, HTTP calls and locks were not measured.", text.length ? " " : "");
	}
	s->found.doubt = text.data;
}

findings findings_new(const analysis *a, const catalog *from, const filter *only)
{
	search s = search_new(a, from, only);
	find_in_operations(&s);
	find_in_tails(&s);
	find_in_memory(&s);
	find_in_engine(&s);
	ARRAY_SORT(s.found.all, weightiest_first);
	add_doubts(&s);
	search_free(&s);
	return s.found;
}

void findings_free(findings *of)
{
	ARRAY_EACH (each, of->all) {
		free(each->text);
		free(each->command);
	}
	ARRAY_FREE(of->all);
	free(of->doubt);
}
