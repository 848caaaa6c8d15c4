#include "store/timelines.h"

#include <string.h>

#define PRUNING_SLACK 100

static bool is_candidate(const timelines *of, const profile_request *request)
{
	const timeline_choice *choice = &of->choice;
	uint64_t duration = (uint64_t) request->duration;
	if (choice->axis.width) {
		return request->duration >= of->bar || duration + 1 >= map_get(&of->endpoint_bars, request->endpoint) ||
			duration + 1 >= map_get(&of->step_bars, axis_step(&choice->axis, request->start));
	}
	/* A script is as long as its work: it would only crowd out the requests that somebody waited for. */
	return choice->slowest ? request->duration >= of->bar && request->kind != SONDE_REQUEST_SCRIPT
						   : choice->all || (choice->unfinished && !request->finished);
}

static void free_timeline(timeline *of)
{
	ARRAY_FREE(of->samples);
	ARRAY_FREE(of->events);
	ARRAY_FREE(of->runs);
}

/* A total order, so that what stays does not depend on when the pruning was done. */
static int slowest_first(const void *left, const void *right)
{
	const profile_request *a = left, *b = right;
	int order = COMPARE(b->duration, a->duration);
	order = order ? order : COMPARE(a->segment->process, b->segment->process);
	return order ? order : COMPARE(a->id, b->id);
}

/* A bar is the duration + 1 of its group's first request. */
static bool leads(map *bars, uint64_t group, const profile_request *request)
{
	uint64_t *bar = map_at(bars, group);
	bool first = !*bar;
	*bar = first ? (uint64_t) request->duration + 1 : *bar;
	return first;
}

/* One that never finished comes from history twice: first as an example, and then to be counted. */
static bool is_repeat(const timeline *earlier, const timeline *later)
{
	const profile_request *a = &earlier->request, *b = &later->request;
	return a->segment->archived && a->id == b->id && a->start == b->start &&
		memcmp(a->segment->process_id, b->segment->process_id, SONDE_ID_SIZE) == 0;
}

/* A request of `process` that has not passed the filters may still do so. */
static void prune(timelines *of, uint32_t process)
{
	const timeline_choice *choice = &of->choice;
	ARRAY_SORT(of->all, slowest_first);
	map_free(&of->places);
	map_free(&of->endpoint_bars);
	map_free(&of->step_bars);
	size_t kept = 0, rank = 0;
	ARRAY_EACH (each, of->all) {
		const profile_request *request = &each->request;
		bool current = request->segment->process == process;
		each->passed &= current || !kept || !is_repeat(&of->all.items[kept - 1], each);
		bool stays = each->passed ? ++rank <= choice->slowest || choice->unfinished || choice->all : current;
		if (each->passed && rank == choice->slowest) {
			of->bar = request->duration;
		}
		if (each->passed && choice->axis.width) {
			stays |= leads(&of->step_bars, axis_step(&choice->axis, request->start), request);
			stays |= leads(&of->endpoint_bars, request->endpoint, request) &&
				of->endpoint_bars.count <= TIMELINES_ENDPOINTS_MAX;
		}
		if (stays && current) {
			*map_at(&of->places, request->id) = kept + 1;
		}
		if (stays) {
			of->all.items[kept++] = *each;
		} else {
			free_timeline(each);
		}
	}
	of->all.count = of->count_after_pruning = kept;
}

static timeline *timeline_of(timelines *in, const profile_request *request)
{
	if (!request || !is_candidate(in, request)) {
		return NULL;
	}
	if (in->all.count > 2 * in->count_after_pruning + PRUNING_SLACK) {
		prune(in, request->segment->process);
	}
	uint64_t *place = map_at(&in->places, request->id);
	if (!*place) {
		ARRAY_PUSH(in->all, (timeline){.request = *request});
		*place = in->all.count;
	}
	return &in->all.items[*place - 1];
}

void timelines_add_request(timelines *to, const profile_request *request)
{
	timeline *kept = timeline_of(to, request);
	if (kept) {
		kept->passed = true;
	}
}

void timelines_add_sample(timelines *to, const profile_sample *sample)
{
	timeline *kept = timeline_of(to, sample->request);
	if (kept) {
		ARRAY_PUSH(kept->samples,
			(timeline_sample){sample->time, sample->values[0], sample->stack, sample->operation,
				(uint16_t) sample->kind, sample_is_certain(sample)});
	}
}

void timelines_add_run(timelines *to, const profile_sample *sample)
{
	timeline *kept = to->choice.axis.width || to->choice.all ? timeline_of(to, sample->request) : NULL;
	if (kept) {
		ARRAY_PUSH(kept->runs,
			(timeline_run){sample->time - sample->length, sample->time, sample->values[0], sample->values[1],
				sample->errors, sample->stack, sample->operation});
	}
}

void timelines_add_event(timelines *to, const profile_event *event)
{
	timeline *kept = to->choice.axis.width ? timeline_of(to, event->request) : NULL;
	if (kept) {
		ARRAY_PUSH(kept->events, event_copy(event));
	}
}

static void on_sample(void *to, const profile_sample *sample)
{
	if (sample_duration(sample)) {
		timelines_add_sample(to, sample);
	} else if (sample->kind == SONDE_SAMPLE_OPERATION) {
		timelines_add_run(to, sample);
	}
}

static void on_request(void *to, const profile_request *request)
{
	timelines_add_request(to, request);
}

static void on_event(void *to, const profile_event *event)
{
	timelines_add_event(to, event);
}

static void on_process_end(void *to, const profile_segment *last)
{
	timelines_end_process(to);
}

profile_visitor timelines_visitor(timelines *into)
{
	return (profile_visitor){
		into, .sample = on_sample, .request = on_request, .event = on_event, .process_end = on_process_end};
}

void timelines_end_process(timelines *to)
{
	map_free(&to->places);
}

void timelines_merge(timelines *into, timelines *from, const profile_ids *ids)
{
	ARRAY_EACH (each, from->all) {
		each->request.endpoint = ids->strings[each->request.endpoint];
		each->request.labels = ids->labels[each->request.labels];
		ARRAY_EACH (sample, each->samples) {
			sample->stack = ids->stacks[sample->stack];
			sample->operation = ids->operations[sample->operation];
		}
		ARRAY_EACH (run, each->runs) {
			run->stack = ids->stacks[run->stack];
			run->operation = ids->operations[run->operation];
		}
		ARRAY_EACH (event, each->events) {
			event_translate(event, ids);
		}
	}
	ARRAY_MOVE(into->all, from->all);
	timelines_free(from);
}

void timelines_finish(timelines *to)
{
	prune(to, UINT32_MAX);
}

void timelines_free(timelines *of)
{
	ARRAY_EACH (each, of->all) {
		free_timeline(each);
	}
	ARRAY_FREE(of->all);
	map_free(&of->places);
	map_free(&of->endpoint_bars);
	map_free(&of->step_bars);
}
