#include "archive/keeper.h"

#include <string.h>

#include "archive/case_writer.h"
#include "archive/curation.h"
#include "archive/examples.h"

#define SIFTING_SLACK 2000
/* Guesses at what a case takes. */
#define REQUEST_SIZE 1500
#define SIZE_OF_A_SECOND 3000
#define REQUEST_SIZE_MAX 30000
#define ENTRY_SIZE 60

static void free_candidate(candidate *of)
{
	if (of->snapshot) {
		free(of->snapshot->heap.items);
		free((void *) of->snapshot->heap.request);
		ARRAY_FREE(of->snapshot->sharings);
		ARRAY_FREE(of->snapshot->origins);
	}
	free(of->snapshot);
}

static int earliest_first(const void *left, const void *right)
{
	const case_row *a = left, *b = right;
	int order = COMPARE(a->request.start, b->request.start);
	return order ? order : COMPARE(a->request.id, b->request.id);
}

static case_list stored_in(keeper *k, case_role role, int64_t hour)
{
	case_list stored = {0};
	sqlite3_stmt *rows =
		DATABASE_SELECT(k->db, "SELECT " CASE_COLUMNS " FROM cases WHERE role = ? AND start >= ? AND start < ?",
			NUMBER(role), NUMBER(hour), NUMBER(hour + HISTORY_HOUR));
	for (case_row row; cases_next(k->db, rows, &k->names, &row);) {
		ARRAY_PUSH(stored, row);
	}
	return stored;
}

/* Ranks the candidates of one hour among what it has stored, and changes that to match. */
static void curate(keeper *k, case_role role, int64_t hour, candidate *first, const candidate *end)
{
	case_list stored = stored_in(k, role, hour), before = {0};
	ARRAY(case_row *) rows = {0};
	int64_t stored_size = 0;
	ARRAY_EACH (each, stored) {
		stored_size += each->size;
		ARRAY_PUSH(rows, each);
		ARRAY_PUSH(before, *each);
	}
	for (; first < end; first++) {
		/* With too low a guess, each pass would write cases only to drop them. */
		first->row.size = MAX(first->row.size, stored_size / (int64_t) MAX(stored.count, 1));
		ARRAY_PUSH(rows, &first->row);
	}
	if (rows.count && role == CASE_REQUEST) {
		curation_rank_requests(k->names.p, rows.items, rows.count);
	} else if (rows.count && !curation_rank_snapshots(rows.items, rows.count)) {
		database_add_gap(k->db, GAP_HEAPS, hour, hour + HISTORY_HOUR - 1);
	}
	for (size_t i = 0; i < before.count; i++) {
		const case_row *now = &stored.items[i];
		if (now->rank == CURATION_DROPPED) {
			cases_delete(k->db, now->id);
		} else if (now->rank != before.items[i].rank || now->reasons != before.items[i].reasons) {
			DATABASE_RUN(k->db, "UPDATE cases SET rank = ?, reasons = ? WHERE id = ?", NUMBER(now->rank),
				NUMBER(now->reasons), NUMBER(now->id));
		}
	}
	ARRAY_FREE(rows);
	ARRAY_FREE(stored);
	ARRAY_FREE(before);
}

/* Leaves the candidates that have a place, in the order of time. */
static void sift(keeper *k, case_role role, candidate_list *all)
{
	ARRAY_SORT(*all, earliest_first);
	for (size_t first = 0, end = 1; end <= all->count; end++) {
		int64_t hour = curation_hour(&all->items[first].row);
		if (end == all->count || curation_hour(&all->items[end].row) != hour) {
			curate(k, role, hour, all->items + first, all->items + end);
			first = end;
		}
	}
	size_t kept = 0;
	ARRAY_EACH (each, *all) {
		if (each->row.rank == CURATION_DROPPED) {
			free_candidate(each);
		} else {
			all->items[kept++] = *each;
		}
	}
	all->count = kept;
}

static void offer(keeper *to, candidate added, candidate_list *list, size_t *after_sifting)
{
	ARRAY_PUSH(*list, added);
	if (list->count > 2 * *after_sifting + SIFTING_SLACK) {
		sift(to, added.row.role, list);
		*after_sifting = list->count;
	}
}

void keeper_offer_request(keeper *to, const profile_request *request)
{
	candidate added = {.row = case_row_of(to->names.p, CASE_REQUEST, request)};
	added.row.reasons = curation_reasons(request);
	added.row.size = MIN(REQUEST_SIZE + request->duration / (NS_PER_SECOND / SIZE_OF_A_SECOND), REQUEST_SIZE_MAX);
	if (added.row.reasons) {
		offer(to, added, &to->requests, &to->requests_after_sifting);
	}
}

static void *copy_of(const void *items, size_t count, size_t size)
{
	void *copy = memory_alloc(count, size);
	memory_move(copy, 0, items, count, size);
	return copy;
}

void keeper_offer_retention(keeper *to, const profile_retention *retention)
{
	profile_retention *copy = copy_of(retention, 1, sizeof(*retention));
	profile_heap *heap = &copy->heap;
	heap->items = copy_of(heap->items, heap->count, sizeof(*heap->items));
	heap->request = heap->request ? copy_of(heap->request, 1, sizeof(*heap->request)) : NULL;
	copy->sharings.items = copy_of(copy->sharings.items, copy->sharings.count, sizeof(profile_sharing));
	copy->origins.items = copy_of(copy->origins.items, copy->origins.count, sizeof(profile_origin));
	case_row row = {.role = CASE_SNAPSHOT,
		.size = CASE_SIZE_MIN + ENTRY_SIZE * (int64_t) (heap->count + copy->origins.count),
		.segment = *heap->segment,
		.request = {.thread = heap->thread, .start = heap->time, .status = retention->failure != 0},
		.heap_kind = heap->kind,
		.used = heap->used};
	offer(to, (candidate){row, copy}, &to->snapshots, &to->snapshots_after_sifting);
}

void keeper_offer_heap(keeper *to, const profile_heap *heap)
{
	keeper_offer_retention(to, &(profile_retention){.heap = *heap});
}

static void store_snapshot(keeper *k, const candidate *chosen)
{
	const profile_heap *heap = &chosen->snapshot->heap;
	case_writer writer = case_writer_new(k->names.p, heap->segment);
	if (heap->kind == SONDE_HEAP_RETAINED) {
		case_write_retention(&writer, chosen->snapshot);
	} else {
		case_write_heap(&writer, heap);
	}
	buffer records = case_writer_finish(&writer);
	cases_insert(k->db, k->names.p, &chosen->row, &records);
	buffer_free(&records);
}

/* Their sizes are known now. */
static void conclude(keeper *k, case_role role, candidate_list *stored)
{
	int64_t done = -1;
	ARRAY_EACH (each, *stored) {
		if (curation_hour(&each->row) != done) {
			done = curation_hour(&each->row);
			curate(k, role, done, NULL, NULL);
		}
		free_candidate(each);
	}
	ARRAY_FREE(*stored);
}

void keeper_store(keeper *of, const catalog *spool)
{
	sift(of, CASE_SNAPSHOT, &of->snapshots);
	ARRAY_EACH (each, of->snapshots) {
		store_snapshot(of, each);
	}
	conclude(of, CASE_SNAPSHOT, &of->snapshots);

	sift(of, CASE_REQUEST, &of->requests);
	case_list chosen = {0};
	ARRAY_EACH (each, of->requests) {
		ARRAY_PUSH(chosen, each->row);
	}
	examples_store(of->db, of->names.p, &chosen, spool);
	ARRAY_FREE(chosen);
	conclude(of, CASE_REQUEST, &of->requests);
	cases_free_names(&of->names);
}
