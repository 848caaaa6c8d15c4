#include "store/requests.h"

#include "util/parallel.h"

void endpoint_add_sums(endpoint *to, const endpoint *added)
{
	to->count += added->count;
	to->failures += added->failures;
	sum_add(&to->duration, added->duration);
	sum_add(&to->cpu, added->cpu);
	to->peak_memory = MAX(to->peak_memory, added->peak_memory);
	to->served += added->served;
	to->hosts += added->hosts;
}

static endpoint *add_sums(requests *to, endpoint added)
{
	uint64_t *place = map_at(&to->places, added.name);
	*place = *place ? *place : to->endpoints.count + 1;
	endpoint *sums = ARRAY_AT(to->endpoints, *place - 1);
	sums->name = added.name;
	endpoint_add_sums(sums, &added);
	return sums;
}

void requests_add(requests *to, const profile_request *request)
{
	bool served = request->kind != SONDE_REQUEST_SCRIPT;
	to->served += served;
	to->scripts += !served;
	to->jobs += request->kind == SONDE_REQUEST_JOB;
	to->in_workers += request_is_job(request);
	to->unfinished += !request->finished;
	uint32_t process = request->segment->process + 1;
	to->job_process = request_is_job(request) ? process : to->job_process;
	endpoint *sums = add_sums(to,
		(endpoint){request->endpoint, 1, request_failed(request), request->duration, request->cpu, request->peak_memory,
			.served = served, .hosts = !served && (request->had_jobs || to->job_process == process)});
	if (request->finished) {
		durations_add(&sums->durations, request->duration);
	}
}

void requests_add_batch(requests *to, const profile_batch *batch)
{
	int64_t served = batch->kind != SONDE_REQUEST_SCRIPT ? batch->count : 0;
	to->served += served;
	to->scripts += batch->count - served;
	to->jobs += batch->kind == SONDE_REQUEST_JOB ? served : 0;
	to->in_workers += batch->kind == SONDE_REQUEST_JOB ? served : 0;
	endpoint *sums = add_sums(to,
		(endpoint){batch->endpoint, batch->count, batch->failures, batch->duration, batch->cpu, batch->peak_memory,
			.served = served, .hosts = batch->hosts});
	ARRAY_EACH (each, batch->durations) {
		durations_add_count(&sums->durations, *each);
	}
}

void requests_merge(requests *into, requests *from, const profile_ids *ids)
{
	into->served += from->served;
	into->jobs += from->jobs;
	into->in_workers += from->in_workers;
	into->scripts += from->scripts;
	into->unfinished += from->unfinished;
	ARRAY_EACH (each, from->endpoints) {
		each->name = ids->strings[each->name];
		endpoint *sums = add_sums(into, *each);
		durations_add_all(&sums->durations, &each->durations);
	}
	requests_free(from);
}

static void sort_durations(void *endpoints, size_t index)
{
	durations_sort(&((endpoint *) endpoints)[index].durations);
}

static int busiest_first(const void *left, const void *right)
{
	const endpoint *a = left, *b = right;
	return a->duration != b->duration ? COMPARE(b->duration, a->duration) : COMPARE(a->name, b->name);
}

void requests_finish(requests *to)
{
	ARRAY_SORT(to->endpoints, busiest_first);
	parallel_for(to->endpoints.count, sort_durations, to->endpoints.items);
}

void requests_free(requests *of)
{
	ARRAY_EACH (each, of->endpoints) {
		durations_free(&each->durations);
	}
	ARRAY_FREE(of->endpoints);
	map_free(&of->places);
}

int64_t endpoint_percentile(const endpoint *of, size_t percent)
{
	return of->durations.count ? durations_at(&of->durations, (of->durations.count * percent + 99) / 100 - 1) : 0;
}
