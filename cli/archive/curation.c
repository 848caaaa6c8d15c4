#include "archive/curation.h"

#include <string.h>

#include "archive/tally.h"

#define ROWS_MAX 400
#define SIZE_OF_AN_HOUR (1 << 20)
/* Of one endpoint, for each reason. */
#define RANKS 20
/* The slowest so many come first, however many endpoints there are. */
#define LEADERS 10
/* A thread keeps its first snapshot of a kind, and the last of each of so many parts of the time since. */
#define LIVE_PARTS 12
#define OTHER_PARTS 4

typedef struct {
	case_row *row;
	uint64_t group, merit; /* the highest first */
	unsigned won; /* reasons */
	bool leads;
} entrant;

unsigned curation_reasons(const profile_request *request)
{
	if (request->had_jobs) {
		return 0; /* a worker's own run only holds its jobs */
	}
	return REASON_SLOW | (request->finished ? REASON_LOT : REASON_FAILED) |
		(request_failed(request) ? REASON_FAILED : 0);
}

static int by_group_and_merit(const void *left, const void *right)
{
	const entrant *a = left, *b = right;
	int order = COMPARE(a->group, b->group);
	order = order ? order : COMPARE(b->merit, a->merit);
	return order ? order : COMPARE(b->row->id, a->row->id);
}

static void compete(const profile *p, entrant *all, size_t count, unsigned reason, bool by_endpoint)
{
	for (entrant *each = all; each < all + count; each++) {
		const profile_request *request = &each->row->request;
		each->group = by_endpoint ? MAP_KEY(profile_label_value(p, request->labels, "service"), request->endpoint) : 0;
		each->merit =
			reason == REASON_SLOW ? (uint64_t) request->duration : tally_lot(&each->row->segment, request->id);
	}
	qsort(all, count, sizeof(*all), by_group_and_merit);
	int64_t place = 0;
	for (entrant *each = all; each < all + count; each++) {
		place = each > all && each->group == each[-1].group ? place : 0;
		if ((each->row->reasons & reason) && place < (by_endpoint ? RANKS : LEADERS)) {
			/* Ordinary requests are only for comparison, so they give way sooner. */
			int64_t rank = !by_endpoint ? 0 : reason == REASON_LOT ? 2 * place + 1 : place;
			each->row->rank = MIN(each->row->rank, rank);
			each->won |= reason;
			each->leads |= !by_endpoint;
			place++;
		}
	}
}

static int most_deserving_first(const void *left, const void *right)
{
	const entrant *a = left, *b = right;
	int order = COMPARE(b->leads, a->leads);
	order = order ? order : COMPARE(a->row->rank, b->row->rank);
	order = order ? order : COMPARE(b->won & REASON_FAILED, a->won & REASON_FAILED);
	return order ? order : COMPARE(b->row->request.duration, a->row->request.duration);
}

void curation_rank_requests(const profile *p, case_row **rows, size_t count)
{
	entrant *all = memory_alloc(count, sizeof(*all));
	for (size_t i = 0; i < count; i++) {
		all[i].row = rows[i];
		rows[i]->rank = CURATION_DROPPED;
	}
	compete(p, all, count, REASON_SLOW, false);
	for (unsigned reason = REASON_SLOW; reason <= REASON_LOT; reason *= 2) {
		compete(p, all, count, reason, true);
	}
	qsort(all, count, sizeof(*all), most_deserving_first);
	int64_t size = 0;
	for (size_t i = 0; i < count; i++) {
		case_row *row = all[i].row;
		size += row->size;
		row->reasons = all[i].won;
		if (i >= ROWS_MAX || size > (row->rank ? 1 : 4) * SIZE_OF_AN_HOUR) {
			row->rank = CURATION_DROPPED;
		}
	}
	free(all);
}

static int by_thread(const case_row *a, const case_row *b)
{
	int order = memcmp(a->segment.process_id, b->segment.process_id, SONDE_ID_SIZE);
	return order ? order : COMPARE(a->request.thread, b->request.thread);
}

/* A retention that failed has a status. */
static int by_series(const case_row *a, const case_row *b)
{
	int order = by_thread(a, b);
	return order ? order : COMPARE(MAP_KEY(a->heap_kind, a->request.status), MAP_KEY(b->heap_kind, b->request.status));
}

static int by_series_and_time(const void *left, const void *right)
{
	const case_row *a = *(case_row *const *) left, *b = *(case_row *const *) right;
	int order = by_series(a, b);
	order = order ? order : COMPARE(a->request.start, b->request.start);
	return order ? order : COMPARE(a, b);
}

static void thin_series(case_row **first, case_row **end)
{
	sonde_heap_kind kind = first[0]->heap_kind;
	int64_t parts = kind == SONDE_HEAP_LIVE ? LIVE_PARTS : OTHER_PARTS, start = first[0]->request.start;
	int64_t width = (end[-1]->request.start - start) / parts + 1;
	case_row **largest = first;
	for (case_row **at = first; at < end; at++) {
		bool ends_part =
			at + 1 == end || (at[1]->request.start - start) / width != (at[0]->request.start - start) / width;
		bool stays = kind != SONDE_HEAP_PEAK && (at == first || ends_part || end - first <= parts + 1);
		(*at)->rank = stays ? 0 : CURATION_DROPPED;
		largest = (*at)->used >= (*largest)->used ? at : largest;
	}
	if (kind == SONDE_HEAP_PEAK || kind == SONDE_HEAP_LIMIT) {
		(*largest)->rank = 0;
	}
}

typedef struct {
	case_row **first, **end;
	bool in_trouble; /* it died, or was copied */
	int64_t largest, size, kept;
} thread;

static int most_notable_first(const void *left, const void *right)
{
	const thread *a = left, *b = right;
	int order = COMPARE(b->in_trouble, a->in_trouble);
	order = order ? order : COMPARE(b->largest, a->largest);
	return order ? order : COMPARE(a->first, b->first);
}

static thread survey_thread(case_row **first, case_row **limit)
{
	thread found = {first, first, false, 0, 0, 0};
	for (case_row **series = first; found.end < limit && !by_thread(*first, *found.end); series = found.end) {
		while (found.end < limit && !by_series(*series, *found.end)) {
			found.end++;
		}
		thin_series(series, found.end);
	}
	for (case_row **at = first; at < found.end; at++) {
		found.in_trouble |= (*at)->heap_kind >= SONDE_HEAP_LIMIT;
		found.largest = MAX(found.largest, (*at)->used);
		found.size += (*at)->rank ? 0 : (*at)->size;
		found.kept += !(*at)->rank;
	}
	return found;
}

bool curation_rank_snapshots(case_row **rows, size_t count)
{
	qsort((void *) rows, count, sizeof(*rows), by_series_and_time); /* NOLINT(bugprone-sizeof-expression) */
	ARRAY(thread) threads = {0};
	for (case_row **at = rows; at < rows + count; at = threads.items[threads.count - 1].end) {
		ARRAY_PUSH(threads, survey_thread(at, rows + count));
	}
	ARRAY_SORT(threads, most_notable_first);
	int64_t size = 0, kept = 0;
	bool fits = true;
	for (size_t rank = 0; rank < threads.count; rank++) {
		const thread *each = &threads.items[rank];
		size += each->size;
		kept += each->kept;
		fits = !rank || (size <= SIZE_OF_AN_HOUR && kept <= ROWS_MAX);
		for (case_row **at = each->first; at < each->end; at++) {
			(*at)->rank = fits && !(*at)->rank ? (int64_t) rank : CURATION_DROPPED;
		}
	}
	ARRAY_FREE(threads);
	return fits;
}
