#include "read/history.h"

#include <string.h>
#include <unistd.h>

#include "history/blocks.h"
#include "history/ledger.h"
#include "history/place.h"
#include "util/text.h"

/* An archiver at work is no further behind than this. */
#define LAG_MAX (3 * HISTORY_MINUTE)
#define LONG_RANGE (30 * HISTORY_MINUTE)

char *history_failure(const database *of)
{
	return database_is_damaged(of) ? memory_printf("it is damaged (%s); " HISTORY_REMEDY, of->problem)
								   : memory_strdup(of->problem);
}

static void close_history(history *of)
{
	database_close(&of->db);
	free(of->directory);
	free(of->problem);
	free(of);
}

static void read_settings(history *of)
{
	database *db = &of->db;
	of->scanned = database_setting(db, HISTORY_SCANNED);
	of->forgotten = database_setting(db, HISTORY_FORGOTTEN);
	for (int level = 0; level < HISTORY_LEVELS; level++) {
		of->dropped[level] = database_setting(db, HISTORY_DROPPED + level);
	}
	of->extent = blocks_extent(db);
}

static bool knows_an_end_of(history *one, history *other)
{
	bool known = false;
	sqlite3_stmt *row = DATABASE_SELECT(&other->db,
		"SELECT id FROM (SELECT id FROM segments ORDER BY last LIMIT 1) UNION ALL "
		"SELECT id FROM (SELECT id FROM segments ORDER BY last DESC LIMIT 1)");
	for (uint8_t id[SONDE_ID_SIZE]; database_next(&other->db, row);) {
		database_copy(row, 0, id, sizeof(id));
		known |= ledger_find(&one->db, id).taken > 0;
	}
	return known;
}

/* Sums of the same recordings cannot be told apart, so only the later of two copies counts. False if that is no loss.
 */
static bool settle_overlaps(const history_list *list, history *added)
{
	ARRAY_EACH (each, *list) {
		history *other = *each;
		if (added->problem || other->problem || !(knows_an_end_of(added, other) || knows_an_end_of(other, added))) {
			continue;
		}
		if (added->scanned == other->scanned) {
			return false;
		}
		history *older = added->scanned < other->scanned ? added : other;
		older->problem = memory_printf("it holds recordings that '%s' has too, which would count twice",
			(older == added ? other : added)->directory);
	}
	return true;
}

void history_open(history_list *to, const char *directory, uid_t owner)
{
	history *opened = memory_alloc(1, sizeof(*opened));
	opened->directory = memory_strdup(directory);
	char *path = place_find(directory, owner, &opened->problem);
	bool has_tables = path && access(path, F_OK) == 0 && database_open(&opened->db, path, SQLITE_OPEN_READONLY);
	free(path);
	if (has_tables) {
		database_begin(&opened->db); /* which lasts until it is closed, so that all reads see one state */
		read_settings(opened);
	}
	if (opened->db.error) {
		opened->problem = history_failure(&opened->db);
		database_close(&opened->db);
	}
	if (opened->problem || (has_tables && settle_overlaps(to, opened))) {
		ARRAY_PUSH(*to, opened);
	} else {
		close_history(opened);
	}
}

void history_close_all(history_list *list)
{
	ARRAY_EACH (each, *list) {
		close_history(*each);
	}
	ARRAY_FREE(*list);
}

bool history_suffices(const history *of, const filter *only)
{
	int64_t now = units_now(), until = only->until ? MIN(only->until, now) : now;
	return !filter_judges_requests(only) &&
		(until + LAG_MAX <= of->scanned || (until - only->since >= LONG_RANGE && now - of->scanned <= LAG_MAX));
}

int history_level_at(const history *of, int64_t time)
{
	int level = 0;
	while (level < HISTORY_LEVELS - 1 && time < of->dropped[level]) {
		level++;
	}
	return level;
}

/* The latest time in a segment that is archived and no longer at hand, or -1. */
static int64_t latest_missing(history *in, intern_table *whole)
{
	sqlite3_stmt *row = DATABASE_SELECT(&in->db, "SELECT " LEDGER_COLUMNS " FROM segments ORDER BY last DESC");
	size_t count = whole->entries.count;
	for (ledger_entry entry; database_next(&in->db, row);) {
		if (!ledger_parse(&in->db, row, &entry) || intern_add(whole, entry.id, SONDE_ID_SIZE) >= count) {
			return MAX(entry.times.last, 0);
		}
	}
	return -1;
}

static void leave_unmatched(history *of, catalog_segment *segments, size_t count)
{
	int64_t earliest = INT64_MAX;
	for (catalog_segment *each = segments; each < segments + count; each++) {
		earliest = MIN(earliest, scan_times(each).first);
		if (each->archived.by == of) {
			each->archived = (archived_part){0};
		}
	}
	of->unmatched = true;
	of->horizon = count ? history_floor(earliest, history_step(history_level_at(of, earliest))) : INT64_MAX;
}

static void match(history *with, catalog_segment *segments, size_t count)
{
	int64_t blind = database_setting(&with->db, HISTORY_BLIND);
	intern_table whole = {0};
	for (size_t i = 0; i < count; i++) {
		catalog_segment *each = &segments[i];
		ledger_entry entry = ledger_find(&with->db, each->id);
		ledger_presume(&entry, blind, each->start, each->length);
		if (entry.taken) {
			each->archived = (archived_part){with, entry.taken, entry.times};
		}
		/* One that merely has the id of an archived segment cannot stand in for it. */
		time_span times = scan_times(each);
		if (entry.taken && entry.taken <= each->length && times.first <= entry.times.first &&
			times.last >= entry.times.last) {
			intern_add(&whole, each->id, SONDE_ID_SIZE);
		}
	}
	int64_t missing = latest_missing(with, &whole);
	missing = blind ? MAX(missing, blind) : missing;
	with->horizon = missing < 0 ? 0 : history_ceiling(missing + 1, history_step(history_level_at(with, missing)));
	intern_free(&whole);
	if (database_forgive(&with->db)) {
		leave_unmatched(with, segments, count);
	}
}

void history_match(const history_list *list, catalog_segment *segments, size_t count)
{
	ARRAY_EACH (each, *list) {
		if (!(*each)->problem) {
			match(*each, segments, count);
		}
	}
}

history *history_above(const history_list *list, const char *path)
{
	ARRAY_EACH (each, *list) {
		const char *directory = (*each)->directory;
		size_t length = strlen(directory) - strlen(HISTORY_DIRECTORY);
		if (!(*each)->problem && text_ends_with(directory, "/" HISTORY_DIRECTORY) && strlen(path) + 1 >= length &&
			strncmp(path, directory, length - 1) == 0 && (path[length - 1] == '/' || !path[length - 1])) {
			return *each;
		}
	}
	return NULL;
}

void history_add_gaps(history *from, gap_list *to)
{
	sqlite3_stmt *row = DATABASE_SELECT(&from->db, "SELECT cause, first, last FROM gaps");
	while (database_next(&from->db, row)) {
		sonde_gap gap = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2), 0};
		if (sonde_gap_is_valid(&gap)) {
			ARRAY_PUSH(*to, gap);
		}
	}
	from->lacks_gaps = database_forgive(&from->db);
}

time_span history_gap(history *in, int cause, int64_t since, int64_t until)
{
	sqlite3_stmt *row = DATABASE_SELECT(&in->db,
		"SELECT max(min(first), ?2), min(max(last), ?3) FROM gaps WHERE cause = ?1 AND last >= ?2 AND first < ?3",
		NUMBER(cause), NUMBER(since), NUMBER(until));
	bool failed_before = in->db.error;
	time_span found = database_span(&in->db, row);
	in->lacks_gaps |= !failed_before && database_forgive(&in->db);
	return found;
}
