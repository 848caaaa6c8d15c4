#include "serve/metrics_count.h"

#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "read/reader.h"
#include "util/text.h"

#define NO_ENDPOINT "[none]"

/* A router may yet rename a running request, so its sums wait for its end, but no longer than this. */
#define HOLD_MAX (60 * NS_PER_SECOND)
/* A live process notes its running requests twice a second. This allows for a disk that stalls. */
#define SILENCE_MAX (10 * NS_PER_SECOND)
#define RUNNING_MAX 20000

typedef struct running_sums {
	uint64_t key;
	metrics_name name; /* its own copy, as last recorded; of PROFILE_NO_REQUEST until there is a record */
	metrics_sums sums;
	int64_t start, given_up; /* when it began, and when it will be taken for dead */
	bool finished;
} running_sums;

/* Of one range. */
typedef struct {
	metrics_counter *counter;
	profile *p;
	int64_t written; /* when its file last was */
	const profile_segment *segment;
	const char *service;
	unsigned probes;
	bool delivered;
	/* The last answer of sums_for. */
	uint64_t request_id;
	metrics_sums *sums;
} counting;

static void on_segment(void *context, const profile_segment *segment)
{
	counting *c = context;
	c->segment = segment;
	c->service = profile_meta(c->p, segment, "service");
	for (metrics_probe probe = 0; probe < METRICS_PROBES; probe++) {
		c->probes |= (unsigned) profile_has_probe(c->p, segment, metrics_probe_names[probe]) << probe;
	}
}

static metrics_name name_of(const counting *c, const profile_request *request)
{
	const char *name = request && request->endpoint ? profile_string(c->p, request->endpoint) : NO_ENDPOINT;
	return (metrics_name){c->service, name, request ? request->kind : PROFILE_NO_REQUEST};
}

/* With `adds`, it is NULL only if too many are running. */
static running_sums *find_running(const counting *c, uint64_t id, bool adds)
{
	metrics_counter *counter = c->counter;
	uint64_t key = XXH3_64bits_withSeed(c->segment->process_id, SONDE_ID_SIZE, id);
	uint64_t place = map_get(&counter->running_places, key);
	if (!place && adds && counter->running.count < RUNNING_MAX) {
		ARRAY_PUSH(counter->running, (running_sums){key, metrics_name_copy(name_of(c, NULL)), .start = c->written});
		place = *map_at(&counter->running_places, key) = counter->running.count;
	}
	return place ? &counter->running.items[place - 1] : NULL;
}

static void note_running(const counting *c, running_sums *running, const profile_request *request)
{
	running->given_up = c->segment->exited ? 0 : c->written + SILENCE_MAX;
	if (request) {
		metrics_name_free(running->name);
		running->name = metrics_name_copy(name_of(c, request));
		running->start = request->start;
		running->finished = request->finished;
	}
}

/* `request` is NULL if no record of it is near. */
static metrics_sums *sums_for(counting *c, uint64_t id, const profile_request *request)
{
	c->delivered = true;
	if (c->sums && c->request_id == id) {
		return c->sums;
	}
	running_sums *running = id ? find_running(c, id, !request || !request->finished) : NULL;
	if (running) {
		note_running(c, running, request);
	}
	c->request_id = id;
	c->sums = running ? &running->sums : metrics_table_news(&c->counter->table, name_of(c, request));
	/* Only some requests have their allocations sampled, and maybe none. */
	c->sums->probes |= request && request->hooked ? c->probes : c->probes & ~(1U << METRICS_PROBE_ALLOC);
	return c->sums;
}

static void on_sample(void *context, const profile_sample *sample)
{
	counting *c = context;
	if (sample->kind == SONDE_SAMPLE_ALLOC) {
		metrics_sums *sums = sums_for(c, sample->request_id, sample->request);
		sum_add(&sums->values[METRIC_ALLOCATED], sample->values[0]);
		sums->probes |= 1U << METRICS_PROBE_ALLOC;
	} else if (sample->kind == SONDE_SAMPLE_OPERATION) {
		int64_t *values = sums_for(c, sample->request_id, sample->request)->values;
		sonde_operation_kind kind = profile_operation_at(c->p, sample->operation)->kind;
		sum_add(&values[METRIC_CALLS + kind], sample->values[0]);
		sum_add(&values[METRIC_CALL_TIME + kind], sample->values[1] / NS_PER_US);
		sum_add(&values[METRIC_CALL_FAILURES + kind], sample->errors);
	}
}

static size_t bucket_of(int64_t value, const int64_t *bounds, size_t count)
{
	size_t bucket = 0;
	while (bucket < count && value > bounds[bucket]) {
		bucket++;
	}
	return bucket;
}

static void on_request(void *context, const profile_request *request)
{
	counting *c = context;
	int64_t *values = sums_for(c, request->id, request)->values, duration = request->duration / NS_PER_US;
	if (!request->finished) {
		return;
	}
	values[METRIC_REQUESTS]++;
	values[METRIC_ERRORS] += request_failed(request);
	sum_add(&values[METRIC_DURATION], duration);
	sum_add(&values[METRIC_CPU], request->cpu / NS_PER_US);
	sum_add(&values[METRIC_PEAK_MEMORY], request->peak_memory);
	values[METRIC_DURATIONS + bucket_of(duration, metrics_duration_bounds, COUNT_OF(metrics_duration_bounds))]++;
	values[METRIC_PEAKS + bucket_of(request->peak_memory, metrics_memory_bounds, COUNT_OF(metrics_memory_bounds))]++;
	for (metrics_probe probe = 0; probe < METRICS_PROBES; probe++) {
		values[METRIC_MEASURED + probe] += c->probes >> probe & 1;
	}
}

static void on_event(void *context, const profile_event *event)
{
	counting *c = context;
	if (event->kind == SONDE_EVENT_FATAL) {
		int64_t *values = sums_for(c, event->request_id, event->request)->values;
		bool at_limit = strcmp(profile_string(c->p, event->text), SONDE_FATAL_MEMORY_LIMIT) == 0;
		sum_add(&values[METRIC_FATAL_ERRORS], event->count);
		sum_add(&values[METRIC_MEMORY_DEATHS], at_limit ? event->count : 0);
	}
}

static void on_counter(void *context, const profile_segment *segment, string_id name, int64_t increase, int64_t time)
{
	counting *c = context;
	const char *text = profile_string(c->p, name), *prefix = SONDE_COUNTER_DROPPED;
	c->delivered |= self_cost_of_counter(text) < SELF_COSTS;
	for (size_t i = 0; i < COUNT_OF(metrics_drops) && text_starts_with(text, prefix); i++) {
		if (strcmp(text + strlen(prefix), metrics_drops[i]) == 0) {
			sum_add(&c->counter->dropped[i], increase);
			c->delivered = true;
		}
	}
}

metrics_outcome metrics_count(metrics_counter *to, const catalog_segment *range, const catalog_segment *before)
{
	catalog_segment segments[2];
	catalog chosen = {.segments = {segments}};
	/* Its last chunk may have the record of a request whose last samples are in this one's first. */
	if (before && !range->from) {
		segments[0] = *before;
		segments[0].from = segments[0].to = before->length;
		chosen.segments.count++;
	}
	segments[chosen.segments.count++] = *range;

	/* A profile only grows, so each range has its own. */
	counting c = {to, profile_new(), .written = MIN(range->modified, units_now())};
	profile_visitor visitor = {
		&c, on_segment, on_sample, on_request, on_event, .counter = on_counter, .stackless = true};
	reader_read(c.p, &chosen, NULL, &visitor, 0);
	overhead measured = overhead_of(c.p);
	overhead_add(&to->overhead, &measured);
	/* The file can also go between the reader's two passes. */
	bool counted = c.delivered || (c.segment && (c.segment->used || access(range->path, F_OK) == 0));
	metrics_outcome outcome = {counted, c.p->summary.damaged > 0};
	profile_free(c.p);
	return outcome;
}

void metrics_count_finish(metrics_counter *of, int64_t scanned)
{
	size_t kept = 0;
	map_free(&of->running_places);
	ARRAY_EACH (each, of->running) {
		bool dead = !each->finished && each->given_up <= scanned;
		each->sums.values[METRIC_UNFINISHED] += dead && each->name.type != PROFILE_NO_REQUEST;
		if (each->finished || dead || each->start + HOLD_MAX <= scanned) {
			metrics_sums_add(metrics_table_news(&of->table, each->name), &each->sums);
			each->sums = (metrics_sums){0};
		}
		if (each->finished || dead) {
			metrics_name_free(each->name);
		} else {
			of->running.items[kept++] = *each;
			*map_at(&of->running_places, each->key) = kept;
		}
	}
	of->running.count = kept;
	metrics_table_settle(&of->table);
}

void metrics_counter_free(metrics_counter *of)
{
	ARRAY_EACH (each, of->running) {
		metrics_name_free(each->name);
	}
	ARRAY_FREE(of->running);
	map_free(&of->running_places);
	metrics_table_free(&of->table);
}
