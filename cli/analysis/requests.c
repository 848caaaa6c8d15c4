#include "analysis/requests.h"

#include "store/sum.h"

static bool is_candidate(const requests *of, const profile_request *request)
{
	size_t count = of->slowest.count;
	return count < of->slowest_max || (count && request->duration >= of->slowest.items[count - 1].request.duration);
}

static void keep_if_slow(requests *to, const profile_request *request)
{
	if (!is_candidate(to, request)) {
		return;
	}
	if (to->slowest.count < to->slowest_max) {
		ARRAY_PUSH(to->slowest, (slow_request){0});
	}
	size_t place = to->slowest.count - 1;
	for (; place > 0 && to->slowest.items[place - 1].request.duration < request->duration; place--) {
		to->slowest.items[place] = to->slowest.items[place - 1];
	}
	to->slowest.items[place] = (slow_request){.request = *request};
}

void requests_add(requests *to, const profile_request *request)
{
	to->scripts += request->kind == SONDE_REQUEST_SCRIPT;
	to->served += request->kind != SONDE_REQUEST_SCRIPT;
	to->jobs += request->kind == SONDE_REQUEST_JOB;
	to->unfinished += !request->finished;

	uint64_t *place = map_at(&to->endpoint_index, request->endpoint);
	if (!*place) {
		ARRAY_PUSH(to->endpoints, (endpoint){.name = request->endpoint});
		*place = to->endpoints.count;
	}
	endpoint *sums = &to->endpoints.items[*place - 1];
	sums->count++;
	sums->failures += request->status >= 500;
	sum_add(&sums->duration, request->duration);
	sum_add(&sums->cpu, request->cpu);
	sums->peak_memory = request->peak_memory > sums->peak_memory ? request->peak_memory : sums->peak_memory;
	if (request->finished) {
		ARRAY_PUSH(sums->durations, request->duration);
	}
	/* A script is as long as its work: it would only crowd out the requests that somebody waited for. */
	if (request->kind != SONDE_REQUEST_SCRIPT) {
		keep_if_slow(to, request);
	}
}

void requests_add_sample(requests *to, const profile *p, const profile_sample *sample)
{
	if (sample->values[TYPE_WALL] && sample->request && is_candidate(to, sample->request)) {
		uint64_t key = MAP_KEY(sample->request_id, profile_stack_leaf(p, sample->stack)->function);
		ranking_at(&to->leaves, key)->self += sample->values[TYPE_WALL];
	}
}

void requests_end_process(requests *to, const profile_segment *last)
{
	map places = {0};
	for (size_t i = 0; i < to->slowest.count; i++) {
		const profile_request *request = &to->slowest.items[i].request;
		if (request->segment->process == last->process) {
			*map_at(&places, KEY_LOW(request->id)) = i + 1;
		}
	}
	for (size_t i = 0; i < to->leaves.rows.count; i++) {
		const ranking_row *leaf = &to->leaves.rows.items[i];
		uint64_t place = map_get(&places, KEY_HIGH(leaf->key));
		if (place && leaf->self > to->slowest.items[place - 1].hottest_time) {
			to->slowest.items[place - 1].hottest = KEY_LOW(leaf->key);
			to->slowest.items[place - 1].hottest_time = leaf->self;
		}
	}
	map_free(&places);
	ranking_free(&to->leaves);
}

static int ascending(const void *left, const void *right)
{
	return COMPARE(*(const int64_t *) left, *(const int64_t *) right);
}

static int busiest_first(const void *left, const void *right)
{
	const endpoint *a = left, *b = right;
	return a->duration != b->duration ? COMPARE(b->duration, a->duration) : COMPARE(a->name, b->name);
}

void requests_finish(requests *to)
{
	map_free(&to->endpoint_index);
	ARRAY_SORT(to->endpoints, busiest_first);
	for (size_t i = 0; i < to->endpoints.count; i++) {
		ARRAY_SORT(to->endpoints.items[i].durations, ascending);
	}
}

void requests_free(requests *of)
{
	for (size_t i = 0; i < of->endpoints.count; i++) {
		ARRAY_FREE(of->endpoints.items[i].durations);
	}
	ARRAY_FREE(of->endpoints);
	ARRAY_FREE(of->slowest);
	map_free(&of->endpoint_index);
	ranking_free(&of->leaves);
}

int64_t endpoint_percentile(const endpoint *of, size_t percent)
{
	return of->durations.count ? of->durations.items[(of->durations.count * percent + 99) / 100 - 1] : 0;
}
