/* The stored cases. A row says enough to choose one without unpacking it. */
#ifndef SONDE_HISTORY_CASES_H
#define SONDE_HISTORY_CASES_H

#include "history/database.h"
#include "store/visitor.h"

typedef struct {
	int64_t id; /* 0 until it is stored */
	case_role role;
	int64_t rank; /* the highest gives way first */
	unsigned reasons;
	int64_t size;
	profile_segment segment; /* only its ids, pid and start */
	/* Its segment is NULL. For a snapshot only `thread` and `start` are set. */
	profile_request request;
	sonde_heap_kind heap_kind;
	int64_t used;
} case_row;

typedef ARRAY(case_row) case_list;

#define CASE_COLUMNS \
	"id, role, start, rank, reasons, size, segment, origin, process, pid, thread, number, kind, amount, flags, " \
	"status, " \
	"trace, labels"

/* The names that rows refer to. Set the profile, and zero the rest. */
typedef struct {
	profile *p;
	intern_table texts;
	ARRAY(profile_label) known; /* by text: the labels, and the endpoint */
} case_names;

/* Gives the next row of a statement that has those columns. */
bool cases_next(database *db, sqlite3_stmt *rows, case_names *names, case_row *row);
void cases_free_names(case_names *names);
/* False if it is damaged. */
bool cases_load(database *db, const case_row *of, buffer *parcel);
/* `row->request.labels` are of `p`, and include the host. */
void cases_insert(database *db, const profile *p, const case_row *row, const buffer *records);
void cases_delete(database *db, int64_t id);

static inline unsigned cases_flags(const profile_request *request)
{
	return (request->finished ? SONDE_REQUEST_FINISHED : 0) | (request->hooked ? SONDE_REQUEST_HOOKED : 0) |
		(request->in_worker ? SONDE_REQUEST_HTTP : 0) | (request->had_jobs ? CASE_HAD_JOBS : 0);
}

#endif
