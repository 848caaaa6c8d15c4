#include "analysis/roll_call.h"

#include <string.h>
#include <unistd.h>

#include "read/reader.h"
#include "read/skim.h"

/* Files that are older at the first look are not opened, unless they grow. */
#define LATELY (60 * NS_PER_SECOND)

enum {
	THREAD_OWES = 1,
	THREAD_ANSWERED,
};

typedef struct {
	const roll_call *call;
	respondent *who;
	profile *p;
	bool takes_answers, takes_threads, runs_workers;
} hearing;

static bool is_meant(const roll_call *call, const respondent *who)
{
	return !call->pid || who->pid == call->pid;
}

static void on_segment(void *context, const profile_segment *segment)
{
	hearing *h = context;
	respondent *who = h->who;
	const char *sapi = profile_meta(h->p, segment, "sapi");
	if (!who->host) {
		who->host = memory_strdup(profile_meta(h->p, segment, "host"));
		who->command = memory_strdup(profile_meta(h->p, segment, "command"));
	}
	who->has_probe = profile_has_probe(h->p, segment, types[TYPE_RETAINED].probe);
	who->is_worker |= strcmp(sapi, "cli") == 0;
	h->runs_workers = who->is_worker || strcmp(sapi, "frankenphp") == 0;
	who->exited |= segment->exited;
}

static void on_request(void *context, const profile_request *request)
{
	const hearing *h = context;
	/* Under any other server, a job is part of a web request. */
	bool of_worker = request->kind == SONDE_REQUEST_SCRIPT || (request_is_job(request) && h->runs_workers);
	h->who->has_requests = true;
	h->who->is_worker |= of_worker;
	if (h->takes_threads && (of_worker || h->call->pid) &&
		request->start + request->duration >= h->call->time - CATALOG_SILENCE_MAX) {
		uint64_t *state = map_at(&h->who->threads, request->thread);
		h->who->owing += !*state;
		*state = *state ? *state : THREAD_OWES;
	}
}

static void on_retention(void *context, const profile_retention *answer)
{
	const hearing *h = context;
	/* A file that had rested is read from its start, and what it held is older than LATELY. */
	if (!h->takes_answers || answer->cause != SONDE_CAUSE_COMMAND || answer->heap.time < h->call->start - LATELY / 2) {
		return;
	}
	uint64_t *state = map_at(&h->who->threads, answer->heap.thread);
	if (answer->failure) {
		ARRAY_PUSH(h->who->failures, memory_strdup(profile_string(h->p, answer->failure)));
	} else {
		h->who->heaps++;
	}
	h->who->owing -= *state == THREAD_OWES;
	*state = THREAD_ANSWERED;
}

/* Decoding takes the segment's definitions from its start, so it is done only where there is something to learn. */
static void hear(const roll_call *call, respondent *who, catalog_segment *range, bool first)
{
	hearing h = {call, who, .takes_answers = !first && is_meant(call, who), .takes_threads = !who->has_requests};
	bool unknown = !who->host || (is_meant(call, who) && !who->has_requests && !who->is_worker);
	if (unknown || range->ended || (h.takes_answers && skim_for_record(range, SONDE_RECORD_RETENTION, NULL, NULL))) {
		profile_visitor visitor = {&h, on_segment, .request = on_request, .retention = on_retention};
		struct stat file;
		who->is_foreign = geteuid() != 0 && stat(range->path, &file) == 0 && file.st_uid != geteuid();
		h.p = profile_new();
		reader_read(h.p, &(catalog){.segments = {range, 1, 1}}, NULL, &visitor, 0);
		profile_free(h.p);
	}
}

static respondent *respondent_of(roll_call *call, const catalog_segment *segment, bool first)
{
	uint32_t place = intern_add(&call->processes, segment->process_id, SONDE_ID_SIZE);
	if (place == call->all.count) {
		bool new = !first && !segment->sequence && segment->start > call->start;
		ARRAY_PUSH(call->all, (respondent){segment->pid, .new = new});
	}
	return &call->all.items[place];
}

static void look_at_process(roll_call *call, catalog_segment *from, catalog_segment *last, bool first)
{
	respondent *who = respondent_of(call, from, first);
	who->written = last->modified;
	who->gone |= first && last->ended && last->modified < call->time - CATALOG_SILENCE_MAX;
	for (catalog_segment *segment = from; segment <= last; segment++) {
		uint32_t place = intern_add(&call->segments, segment->id, SONDE_ID_SIZE);
		uint64_t *known = ARRAY_AT(call->lengths, place);
		segment->from = *known;
		*known = MAX(*known, segment->length);
		if (scan_has_range(segment) && (!first || (segment == last && !who->gone))) {
			who->gone = false;
			hear(call, who, segment, first);
		}
	}
	who->gone |= first && who->exited;
}

bool roll_call_look(roll_call *call)
{
	bool first = !call->start;
	call->time = units_now();
	call->start = first ? call->time : call->start;
	call->files.modified_since = call->start - LATELY;
	call->files.quiet = true;
	if (!catalog_scan(&call->files, &call->spool, 1)) {
		return false;
	}
	for (size_t from = 0, end; from < call->files.segments.count; from = end) {
		end = catalog_process_end(&call->files, from);
		look_at_process(call, &call->files.segments.items[from], &call->files.segments.items[end - 1], first);
	}
	return true;
}

standing roll_call_standing(const roll_call *call, const respondent *of)
{
	if (of->heaps || of->failures.count) {
		return STANDING_ANSWERED;
	}
	if (of->gone || !of->host || (of->new && !call->pid)) {
		return STANDING_ABSENT;
	}
	if (!is_meant(call, of)) {
		return of->exited ? STANDING_ABSENT : STANDING_OTHER;
	}
	if (!call->pid && !of->is_worker) {
		return of->exited ? STANDING_ABSENT : STANDING_WEB;
	}
	if (!of->has_probe) {
		return STANDING_UNABLE;
	}
	if (of->is_foreign) {
		return STANDING_FOREIGN;
	}
	if (of->exited) {
		return STANDING_EXITED;
	}
	return of->written < call->time - CATALOG_SILENCE_MAX ? STANDING_IDLE : STANDING_AWAITED;
}

static bool has_owing_thread(const roll_call *call, const respondent *of)
{
	return of->owing && !of->exited && of->written >= call->time - CATALOG_SILENCE_MAX;
}

/* While nobody has answered, an idle worker may yet wake up. */
bool roll_call_is_over(const roll_call *call)
{
	bool settled = false;
	ARRAY_EACH (each, call->all) {
		standing is = roll_call_standing(call, each);
		if (is == STANDING_AWAITED || (is == STANDING_ANSWERED && has_owing_thread(call, each))) {
			return false;
		}
		bool refuses = (is == STANDING_UNABLE || is == STANDING_FOREIGN) && each->written > call->start;
		settled |= is == STANDING_ANSWERED || (call->pid && (is == STANDING_EXITED || refuses));
	}
	return settled;
}

bool roll_call_take_files(roll_call *call, catalog *files)
{
	*files = call->files;
	call->files = (catalog){0};
	files->modified_since = 0;
	files->progress = true;
	if (!catalog_scan(files, &call->spool, 1)) {
		return false;
	}
	size_t kept = 0;
	ARRAY_EACH (segment, files->segments) {
		if (respondent_of(call, segment, false)->heaps) {
			files->segments.items[kept++] = *segment;
		}
	}
	files->segments.count = kept;
	return true;
}

void roll_call_free(roll_call *call)
{
	ARRAY_EACH (each, call->all) {
		ARRAY_EACH (failure, each->failures) {
			free(*failure);
		}
		ARRAY_FREE(each->failures);
		map_free(&each->threads);
		free(each->host);
		free(each->command);
	}
	ARRAY_FREE(call->all);
	ARRAY_FREE(call->lengths);
	intern_free(&call->processes);
	intern_free(&call->segments);
	catalog_free(&call->files);
}
