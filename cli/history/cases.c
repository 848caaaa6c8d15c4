#include "history/cases.h"

#include <string.h>

#include "history/parcel.h"

/* A row's labels are keys and values in turn, each with a NUL after it. */
static profile_label parse_labels(case_names *names, const void *bytes, size_t length)
{
	uint32_t id = intern_add(&names->texts, bytes, length);
	if (id == names->known.count) {
		const char *at = names->texts.entries.items[id].bytes, *end = at + length;
		ARRAY(profile_label) pairs = {0};
		for (const char *value; at < end && (value = strchr(at, '\0') + 1) < end; at = strchr(value, '\0') + 1) {
			profile_label pair = {profile_add_string(names->p, at), 0};
			pair.value = profile_add_string(names->p, value);
			ARRAY_PUSH(pairs, pair);
		}
		labels_id labels = profile_add_labels(names->p, 0, pairs.items, pairs.count);
		ARRAY_PUSH(names->known, (profile_label){labels, profile_label_value(names->p, labels, "endpoint")});
		ARRAY_FREE(pairs);
	}
	return names->known.items[id];
}

bool cases_next(database *db, sqlite3_stmt *rows, case_names *names, case_row *row)
{
	if (!database_next(db, rows)) {
		return false;
	}
	int at = 0;
	*row = (case_row){.id = sqlite3_column_int64(rows, at++), .segment.archived = true};
	profile_request *request = &row->request;
	row->role = (case_role) sqlite3_column_int(rows, at++);
	request->start = sqlite3_column_int64(rows, at++);
	row->rank = sqlite3_column_int64(rows, at++);
	row->reasons = (unsigned) sqlite3_column_int(rows, at++);
	row->size = sqlite3_column_int(rows, at++);
	database_copy(rows, at++, row->segment.id, SONDE_ID_SIZE);
	row->segment.start = sqlite3_column_int64(rows, at++);
	database_copy(rows, at++, row->segment.process_id, SONDE_ID_SIZE);
	row->segment.pid = (uint64_t) sqlite3_column_int64(rows, at++);
	request->thread = (uint64_t) sqlite3_column_int64(rows, at++);
	request->id = (uint64_t) sqlite3_column_int64(rows, at++);
	int kind = sqlite3_column_int(rows, at++);
	int64_t amount = sqlite3_column_int64(rows, at++);
	if (row->role == CASE_SNAPSHOT) {
		row->heap_kind = (sonde_heap_kind) kind;
		row->used = amount;
	} else {
		request->kind = (sonde_request_kind) kind;
		request->duration = amount;
	}
	unsigned flags = (unsigned) sqlite3_column_int(rows, at++);
	request->finished = flags & SONDE_REQUEST_FINISHED;
	request->in_worker = flags & SONDE_REQUEST_HTTP;
	request->had_jobs = flags & CASE_HAD_JOBS;
	request->singled_out = !(row->reasons & REASON_LOT);
	request->status = (uint32_t) sqlite3_column_int(rows, at++);
	request->span.has_trace = sqlite3_column_bytes(rows, at) > 0;
	database_copy(rows, at++, request->span.trace_id, SONDE_TRACE_ID_SIZE);
	const void *labels = sqlite3_column_blob(rows, at);
	profile_label known = parse_labels(names, labels, (size_t) sqlite3_column_bytes(rows, at));
	request->labels = known.key;
	request->endpoint = known.value;
	return true;
}

void cases_free_names(case_names *names)
{
	intern_free(&names->texts);
	ARRAY_FREE(names->known);
}

static uint64_t seal_of(const case_row *row)
{
	return map_mix((uint64_t) row->segment.start) + (uint64_t) row->request.start + row->role;
}

bool cases_load(database *db, const case_row *of, buffer *parcel)
{
	sqlite3_stmt *row = DATABASE_SELECT(db, "SELECT data FROM contents WHERE id = ?", NUMBER(of->id));
	bool failed_before = db->error, whole = database_next(db, row) && parcel_fetch(parcel, row, 0, seal_of(of));
	if (!failed_before && database_is_damaged(db)) {
		database_forgive(db);
	}
	return whole;
}

void cases_insert(database *db, const profile *p, const case_row *row, const buffer *records)
{
	const profile_request *request = &row->request;
	buffer labels = {0}, parcel = parcel_pack(records, seal_of(row));
	profile_labels pairs = profile_labels_at(p, request->labels);
	ARRAY_EACH (pair, pairs) {
		buffer_printf(&labels, "%s%c%s%c", profile_string(p, pair->key), 0, profile_string(p, pair->value), 0);
	}
	bool is_snapshot = row->role == CASE_SNAPSHOT;
	DATABASE_RUN(db, "INSERT INTO cases VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		NUMBER(row->role), NUMBER(request->start), NUMBER(row->rank), NUMBER(row->reasons), NUMBER(parcel.length),
		BYTES(row->segment.id, SONDE_ID_SIZE), NUMBER(row->segment.start),
		BYTES(row->segment.process_id, SONDE_ID_SIZE), NUMBER(row->segment.pid), NUMBER(request->thread),
		NUMBER(request->id), NUMBER(is_snapshot ? (int) row->heap_kind : (int) request->kind),
		NUMBER(is_snapshot ? row->used : request->duration), NUMBER(cases_flags(request)), NUMBER(request->status),
		BYTES(request->span.trace_id, request->span.has_trace ? SONDE_TRACE_ID_SIZE : 0),
		BYTES(labels.data, labels.length));
	DATABASE_RUN(db, "REPLACE INTO contents VALUES (last_insert_rowid(), ?)", BYTES(parcel.data, parcel.length));
	buffer_free(&labels);
	buffer_free(&parcel);
}

void cases_delete(database *db, int64_t id)
{
	DATABASE_RUN(db, "DELETE FROM cases WHERE id = ?", NUMBER(id));
}
