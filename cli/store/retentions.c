#include "store/retentions.h"

static void free_retention(void *item)
{
	retention *of = item;
	free(of->paths.heap.items);
	ARRAY_FREE(of->sharings);
	ARRAY_FREE(of->origins);
}

static retention retention_of(const profile_retention *read, uint64_t number)
{
	snapshot paths = snapshot_of(&read->heap, number);
	retention copy = {snapshot_copy(&paths), read->cause, .outside = read->outside};
	ARRAY_EACH (each, read->sharings) {
		ARRAY_PUSH(copy.sharings, *each);
	}
	ARRAY_EACH (each, read->origins) {
		ARRAY_PUSH(copy.origins, *each);
	}
	return copy;
}

/* Takes it over. */
static void add_death(retentions *to, retention death)
{
	ARRAY_PUSH(to->deaths, death);
	snapshot_file_death(to->deaths.items, &to->deaths.count, sizeof(death), free_retention);
}

void retentions_add(retentions *to, const profile_retention *added)
{
	to->longest_pause = MAX(to->longest_pause, added->pause);
	if (added->failure) {
		ranking_at(&to->failures, added->failure)->self++;
		return;
	}
	to->longest_duration = MAX(to->longest_duration, added->duration);
	uint64_t number = (uint64_t) to->count++;
	ARRAY_PUSH(to->current, retention_of(added, number));
	if (added->cause == SONDE_CAUSE_LIMIT) {
		add_death(to, retention_of(added, number));
	}
}

void retentions_add_request(retentions *to, const profile_request *request)
{
	to->script = request->kind == SONDE_REQUEST_SCRIPT ? request->endpoint : to->script;
	if (request_is_job(request) && request->finished) {
		ARRAY_PUSH(to->jobs, (finished_job){request->thread, request->start + request->duration, request->endpoint});
	}
}

static int by_thread_and_time(const void *left, const void *right)
{
	return snapshot_order(&((const retention *) left)->paths, &((const retention *) right)->paths);
}

/* Takes over the retentions of one thread. */
static thread_retentions ends_of(retention *from, retention *last)
{
	thread_retentions ends = {.last = *last};
	for (; from < last; from++) {
		/* A worker may have been copied as a growing script, before its first job. */
		bool warming_up = from->cause == SONDE_CAUSE_GROWTH && !from->paths.heap.requests_finished &&
			last->paths.heap.requests_finished;
		if (!ends.paired && !warming_up && from->paths.web_request == last->paths.web_request) {
			ends.first = *from;
			ends.paired = true;
		} else {
			free_retention(from);
		}
	}
	/* History has added up the jobs, so only their number is known. */
	int64_t jobs = ends.last.paths.heap.requests_finished - ends.first.paths.heap.requests_finished;
	if (ends.paired && ends.first.paths.heap.segment->archived && jobs > 0) {
		ranking_at(&ends.jobs, 0)->self = jobs;
	}
	return ends;
}

void retentions_end_process(retentions *to)
{
	map places = {0}; /* by thread: the index in `all` + 1 */
	/* A worker's start-up is no job. */
	ARRAY_EACH (each, to->current) {
		ARRAY_EACH (origin, each->origins) {
			origin->endpoint = to->jobs.count && origin->endpoint == to->script ? 0 : origin->endpoint;
		}
	}
	to->script = 0;
	ARRAY_SORT(to->current, by_thread_and_time);
	retention *all = to->current.items;
	for (size_t from = 0, end = 1; end <= to->current.count; end++) {
		if (end == to->current.count || all[end].paths.heap.thread != all[from].paths.heap.thread) {
			ARRAY_PUSH(to->all, ends_of(all + from, all + end - 1));
			*map_at(&places, all[from].paths.heap.thread) = to->all.count;
			from = end;
		}
	}
	for (size_t i = 0; to->current.count && i < to->jobs.count; i++) {
		const finished_job *job = &to->jobs.items[i];
		uint64_t place = map_get(&places, job->thread);
		thread_retentions *of = place ? &to->all.items[place - 1] : NULL;
		/* A job's start and duration are each rounded, so its end can seem to follow the copy that followed it. */
		int64_t end = job->end - 2 * NS_PER_US;
		if (of && of->paired && end > of->last.paths.heap.time) {
			of->later_jobs++;
		} else if (of && of->paired && end > of->first.paths.heap.time && !of->first.paths.heap.segment->archived) {
			ranking_at(&of->jobs, job->endpoint)->self++;
		}
	}
	map_free(&places);
	ARRAY_FREE(to->current);
	ARRAY_FREE(to->jobs);
}

static void translate(retention *of, const profile_ids *ids)
{
	snapshot_translate(&of->paths, ids);
	ARRAY_EACH (each, of->sharings) {
		each->path = ids->stacks[each->path];
		each->other = ids->stacks[each->other];
	}
	ARRAY_EACH (each, of->origins) {
		*each = (profile_origin){
			ids->stacks[each->path], ids->stacks[each->stack], ids->strings[each->endpoint], each->bytes};
	}
}

/* Frees `from`. */
static void merge_by_string(ranking *into, ranking *from, const profile_ids *ids)
{
	ARRAY_EACH (row, from->rows) {
		ranking_at(into, ids->strings[row->key])->self += row->self;
	}
	ranking_free(from);
}

void retentions_merge(retentions *into, retentions *from, const profile_ids *ids)
{
	into->count += from->count;
	into->longest_pause = MAX(into->longest_pause, from->longest_pause);
	into->longest_duration = MAX(into->longest_duration, from->longest_duration);
	merge_by_string(&into->failures, &from->failures, ids);
	ARRAY_EACH (each, from->all) {
		ranking jobs = {0};
		merge_by_string(&jobs, &each->jobs, ids);
		each->jobs = jobs;
		translate(&each->first, ids);
		translate(&each->last, ids);
	}
	ARRAY_MOVE(into->all, from->all);
	ARRAY_EACH (death, from->deaths) {
		translate(death, ids);
		add_death(into, *death);
	}
	ARRAY_FREE(from->deaths);
}

void retentions_free(retentions *of)
{
	ARRAY_EACH (each, of->all) {
		free_retention(&each->first);
		free_retention(&each->last);
		ranking_free(&each->jobs);
	}
	ARRAY_FREE(of->all);
	ARRAY_EACH (death, of->deaths) {
		free_retention(death);
	}
	ARRAY_FREE(of->deaths);
	ranking_free(&of->failures);
}
