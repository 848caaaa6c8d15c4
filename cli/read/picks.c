#include "read/picks.h"

/* A range of one day takes examples of so many ranks. A longer one has more hours to choose from, and takes fewer: the
 * first alone has each endpoint's slowest, and the ten slowest of all. */
#define RANKS_OF_A_DAY 20

typedef struct {
	const pick *how;
	case_names names;
	selection selection;
	sqlite3_stmt *rows;
	case_row row;
} walk;

/* Of the rows that have all those reasons, and a rank below `ranks`. */
static void begin(walk *w, const pick *how, case_role role, unsigned reasons, int64_t ranks)
{
	const filter *only = how->only;
	*w = (walk){how, .names.p = profile_new()};
	selection_init(&w->selection, w->names.p, only);
	int64_t earliest = role == CASE_RUNNING ? 0 : only->since - (role == CASE_REQUEST ? HISTORY_HOUR : 0);
	w->rows = DATABASE_SELECT(&how->from->db,
		"SELECT " CASE_COLUMNS " FROM cases WHERE role = ?1 AND start >= ?2 AND start < ?3 AND rank < ?4 AND "
		"reasons & ?5 = ?5",
		NUMBER(role), NUMBER(MAX(how->window.first, earliest)),
		NUMBER(MIN(how->window.last, only->until ? only->until : INT64_MAX)), NUMBER(ranks), NUMBER(reasons));
}

static bool is_at_hand(const walk *w)
{
	return w->how->at_hand && intern_has(w->how->at_hand, w->row.segment.id, SONDE_ID_SIZE);
}

/* The entries of a snapshot have labels of their own, so the reader judges it. */
static bool next(walk *w)
{
	profile_request *request = &w->row.request;
	while (cases_next(&w->how->from->db, w->rows, &w->names, &w->row)) {
		request->segment = &w->row.segment;
		int64_t end = request->start;
		sum_add(&end, request->duration);
		bool passes = w->row.role == CASE_SNAPSHOT ||
			(selection_has_time(&w->selection, request->start, end) &&
				filter_passes_request(w->how->only, w->names.p, request) &&
				selection_labels_of_request(&w->selection, request));
		if (passes && !is_at_hand(w)) {
			return true;
		}
	}
	return false;
}

static void end(walk *w)
{
	selection_free(&w->selection);
	cases_free_names(&w->names);
	profile_free(w->names.p);
}

void picks_add_examples(const pick *how, const timeline_choice *choice, case_list *to)
{
	static const profile_segment any;
	int64_t days = (how->window.last - how->window.first) / HISTORY_DAY + 1;
	timelines chosen = {.choice = *choice};
	walk w;
	for (begin(&w, how, CASE_REQUEST, REASON_SLOW, MAX(RANKS_OF_A_DAY / days, 1)); next(&w);) {
		w.row.request.segment = &any;
		w.row.request.id = (uint64_t) w.row.id;
		timelines_add_request(&chosen, &w.row.request);
	}
	timelines_finish(&chosen);
	database *db = &how->from->db;
	ARRAY_EACH (each, chosen.all) {
		w.rows = DATABASE_SELECT(db, "SELECT " CASE_COLUMNS " FROM cases WHERE id = ?", NUMBER(each->request.id));
		if (cases_next(db, w.rows, &w.names, &w.row)) {
			ARRAY_PUSH(*to, w.row);
		}
	}
	timelines_free(&chosen);
	end(&w);
}

static int best_first(const void *left, const void *right)
{
	const case_row *a = left, *b = right;
	int order = COMPARE(a->rank, b->rank);
	order = order ? order : COMPARE(b->request.duration, a->request.duration);
	return order ? order : COMPARE(b->id, a->id);
}

static void cut(case_list *list, size_t count_max)
{
	ARRAY_SORT(*list, best_first);
	list->count = MIN(list->count, count_max);
}

/* Returns how many there are in all. */
static size_t collect(const pick *how, case_role role, unsigned reasons, size_t count_max, case_list *found)
{
	size_t count = 0;
	walk w;
	for (begin(&w, how, role, reasons, INT64_MAX); next(&w); count++) {
		ARRAY_PUSH(*found, w.row);
		if (found->count / 2 > count_max) {
			cut(found, count_max);
		}
	}
	end(&w);
	cut(found, count_max);
	return count;
}

bool picks_add_requests(const pick *how, unsigned reasons, size_t count_max, case_list *to)
{
	case_list found = {0};
	size_t count = collect(how, CASE_REQUEST, reasons, count_max, &found);
	ARRAY_MOVE(*to, found);
	return count <= count_max;
}

void picks_add_running(const pick *how, case_list *to)
{
	case_list found = {0};
	collect(how, CASE_RUNNING, 0, SIZE_MAX, &found);
	ARRAY_MOVE(*to, found);
}

bool picks_add_snapshots(const pick *how, int64_t size_max, case_list *to)
{
	case_list found = {0};
	size_t count = collect(how, CASE_SNAPSHOT, 0, (size_t) size_max / CASE_SIZE_MIN, &found), taken = 0;
	for (; taken < found.count && (size_max -= found.items[taken].size) >= 0; taken++) {
		ARRAY_PUSH(*to, found.items[taken]);
	}
	ARRAY_FREE(found);
	return taken == count;
}
