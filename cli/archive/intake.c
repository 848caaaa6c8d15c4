#include "archive/intake.h"

#include "archive/block_writer.h"
#include "archive/case_writer.h"
#include "archive/keeper.h"
#include "history/ledger.h"
#include "read/reader.h"
#include "store/operations.h"
#include "store/recompilations.h"

/* Beyond this the minutes are stored as they are, and get further blocks. */
#define TALLIES_SIZE_MAX (64 << 20)
#define ADDITIONS_BETWEEN_CHECKS 16384
#define MINUTES_MAX 1024
/* A sum that overflows ends a read, so a few forged samples could cost all that is read with them. Those over a minute
 * or 64 GB share a budget, which would last for 18 years of them, and none takes more than a part of what is left. */
#define LARGE (INT64_C(1) << 36)
#define LARGE_BUDGET (INT64_C(1) << 59)
#define LARGE_PARTS 1024

typedef struct {
	int64_t start;
	tally sums;
} minute;

typedef struct {
	database *db;
	profile *p;
	const map *stopped;
	keeper keeper;
	ARRAY(minute *) minutes;
	map places; /* by start: the index + 1 */
	size_t additions;
	int64_t large; /* see HISTORY_LARGE */
	map running; /* by lot: the id of the running case, times 2, plus 1 if it had jobs */

	/* Of the process. */
	map calls;
	recompilations compiled;
	bool had_job;
} intake;

static void note_presence(intake *in, const minute *of, uint32_t source_place, labels_id labels, intern_table *noted)
{
	const tally_source *source = &of->sums.sources.items[source_place];
	const profile *p = in->p;
	labels = profile_add_host(in->p, labels, &(profile_segment){.meta = source->meta});
	string_id key[] = {profile_label_value(p, labels, "service"), profile_label_value(p, labels, "env"),
		profile_label_value(p, labels, "version"), profile_label_value(p, labels, "host"), source_place};
	size_t known = noted->entries.count;
	if (intern_add(noted, key, sizeof(key)) == known) {
		DATABASE_RUN(in->db,
			"INSERT INTO presences VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (hour, service, env, version, host) "
			"DO UPDATE SET first = min(first, excluded.first), last = max(last, excluded.last)",
			NUMBER(history_floor(of->start, HISTORY_HOUR)), TEXT(profile_string(p, key[0])),
			TEXT(profile_string(p, key[1])), TEXT(profile_string(p, key[2])), TEXT(profile_string(p, key[3])),
			NUMBER(source->times.first), NUMBER(source->times.last));
	}
}

/* The application can set any of those labels, so the segment's do not tell. */
static void note_presences(intake *in, const minute *of)
{
	intern_table noted = {0};
	ARRAY_EACH (each, of->sums.strata) {
		note_presence(in, of, each->key.source, each->key.labels, &noted);
	}
	ARRAY_EACH (each, of->sums.batches) {
		note_presence(in, of, each->key.source, each->key.labels, &noted);
	}
	ARRAY_EACH (each, of->sums.events) {
		note_presence(in, of, each->key.source, each->key.labels, &noted);
	}
	intern_free(&noted);
}

static void store_minutes(intake *in)
{
	profile_order order = profile_order_stacks(in->p);
	ARRAY_EACH (each, in->minutes) {
		block made = {.start = (*each)->start, .times = (*each)->sums.times};
		note_presences(in, *each);
		blocks_insert(in->db, &made);
		block_write(in->db, &made, &(*each)->sums, in->p, &order);
		free(*each);
	}
	profile_order_free(&order);
	ARRAY_FREE(in->minutes);
	map_free(&in->places);
}

static bool is_full(const intake *in)
{
	size_t size = 0;
	ARRAY_EACH (each, in->minutes) {
		size += tally_size(&(*each)->sums);
	}
	return size > TALLIES_SIZE_MAX;
}

static tally *tally_at(intake *in, int64_t time)
{
	if (in->minutes.count >= MINUTES_MAX || (++in->additions % ADDITIONS_BETWEEN_CHECKS == 0 && is_full(in))) {
		store_minutes(in);
	}
	int64_t start = history_floor(tally_time(time), HISTORY_MINUTE);
	uint64_t *place = map_at(&in->places, (uint64_t) start);
	if (!*place) {
		ARRAY_PUSH(in->minutes, memory_alloc(1, sizeof(minute)));
		*place = in->minutes.count;
		*in->minutes.items[*place - 1] = (minute){start, block_new_tally(0)};
	}
	return &in->minutes.items[*place - 1]->sums;
}

static bool is_absurd(intake *in, const profile_sample *sample)
{
	int64_t largest = MAX(MAX(sample->values[0], sample->values[1]), MAX(sample->errors, sample->calls));
	if (largest > LARGE && largest > (LARGE_BUDGET - in->large) / LARGE_PARTS) {
		return true;
	}
	in->large += largest > LARGE ? largest : 0;
	return false;
}

static void on_sample(void *context, const profile_sample *sample)
{
	intake *in = context;
	bool is_heap = kind_is_in(sample->kind, HEAP_KINDS);
	if (is_heap || is_absurd(in, sample)) {
		/* What is not added up must not count towards the reader's bound. */
		in->p->summary.sums[sample->kind][0] -= sample->values[0];
		in->p->summary.sums[sample->kind][1] -= sample->values[1];
		if (!is_heap) {
			tally_add_counter(tally_at(in, sample->time), sample->segment,
				profile_add_string(in->p, SONDE_COUNTER_DROPPED_SAMPLES), 1, sample->time);
		}
	} else {
		int64_t most = sample->kind == SONDE_SAMPLE_OPERATION ? operations_calls_so_far(&in->calls, sample) : 0;
		tally_add_sample(tally_at(in, sample->time), sample, most);
	}
}

static void store_running(intake *in, const profile_request *request)
{
	case_writer writer = case_writer_new(in->p, request->segment);
	case_write_request(&writer, request);
	buffer records = case_writer_finish(&writer);
	case_row row = case_row_of(in->p, CASE_RUNNING, request);
	cases_insert(in->db, in->p, &row, &records);
	buffer_free(&records);
}

static void on_request(void *context, const profile_request *read)
{
	intake *in = context;
	profile_request request = *read;
	uint64_t earlier = map_get(&in->running, tally_lot(request.segment, request.id));
	if (earlier) {
		cases_delete(in->db, (int64_t) (earlier / 2));
	}
	in->had_job |= request_is_job(&request);
	request.had_jobs = request.kind == SONDE_REQUEST_SCRIPT && (in->had_job || earlier % 2);
	if (request.finished) {
		tally_add_request(tally_at(in, request.start), &request);
	} else {
		store_running(in, &request);
	}
	if (request.finished || map_get(in->stopped, profile_process_key(request.segment->process_id))) {
		keeper_offer_request(&in->keeper, &request);
	}
}

static void on_event(void *context, const profile_event *event)
{
	intake *in = context;
	tally_add_event(tally_at(in, event->start), event, recompilations_has(&in->compiled, event));
}

static void on_heap(void *context, const profile_heap *heap)
{
	if (heap->kind != SONDE_HEAP_RETAINED) {
		keeper_offer_heap(&((intake *) context)->keeper, heap);
	}
}

static void on_retention(void *context, const profile_retention *added)
{
	keeper_offer_retention(&((intake *) context)->keeper, added);
}

static void on_counter(void *context, const profile_segment *segment, string_id name, int64_t increase, int64_t time)
{
	tally_add_counter(tally_at(context, time), segment, name, increase, time);
}

static void on_process_end(void *context, const profile_segment *last)
{
	intake *in = context;
	map_free(&in->calls);
	recompilations_end_process(&in->compiled);
	in->had_job = false;
}

static void find_running(intake *in)
{
	sqlite3_stmt *rows =
		DATABASE_SELECT(in->db, "SELECT " CASE_COLUMNS " FROM cases WHERE role = ?", NUMBER(CASE_RUNNING));
	for (case_row row; cases_next(in->db, rows, &in->keeper.names, &row);) {
		*map_at(&in->running, tally_lot(&row.segment, row.request.id)) = 2 * (uint64_t) row.id + row.request.had_jobs;
	}
}

static void note_taken(database *db, const catalog *ranges)
{
	ARRAY_EACH (each, ranges->segments) {
		if (scan_has_range(each)) {
			ledger_entry entry = ledger_find(db, each->id);
			entry.taken = MAX(entry.taken, each->to);
			time_span_merge(&entry.times, scan_times(each));
			ledger_put(db, &entry);
		}
	}
}

bool intake_add(database *db, const catalog *ranges, const catalog *spool, const map *stopped)
{
	profile *p = profile_new();
	p->verbatim = true;
	intake in = {db, p, stopped, .keeper = {db, .names.p = p}};
	in.large = database_setting(db, HISTORY_LARGE);
	find_running(&in);
	profile_visitor visitor = {
		&in, NULL, on_sample, on_request, on_event, on_heap, on_counter, on_process_end, .retention = on_retention};
	reader_read(p, ranges, NULL, &visitor, READER_WARN_DAMAGE);
	bool whole = !p->summary.gone;
	store_minutes(&in);
	keeper_store(&in.keeper, spool);
	note_taken(db, ranges);
	database_set(db, HISTORY_LARGE, in.large);
	map_free(&in.running);
	profile_free(p);
	return whole;
}
