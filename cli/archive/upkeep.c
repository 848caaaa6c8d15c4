#include "archive/upkeep.h"

#include "archive/rollup.h"
#include "util/stop.h"

#define AGE_DEFAULT (30 * HISTORY_DAY)
#define SIZE_DEFAULT (INT64_C(2) << 30)
/* For samples that come a little late. */
#define ROLL_DELAY (3 * HISTORY_MINUTE)
/* After the clock has moved further than the first between two passes, nothing ages for the second. */
#define JUMP_MIN (2 * HISTORY_DAY)
#define JUMP_DOUBT (3 * HISTORY_DAY)
/* Shares of the limit. The rest is for the log, and for one batch. */
#define CROWDED 0.9
#define ROOMY 0.85
#define SHORTENING 0.8
#define VACUUM_STEP "PRAGMA incremental_vacuum(1000)"

/* In days: how long a level keeps its blocks that have a parent, and then each finer grade of a block. Where room is
 * short they all shrink alike, so those beyond the limit of age only say what goes last. */
static const double lifetimes[HISTORY_LEVELS][HISTORY_GRADES] = {
	{3, 1, 0.25}, {21, 7, 2}, {720, 240, 60}, {5760, 240, 30}, {0, 240, 30}};
/* Of a case of rank 1. That of rank r has an r-th, and that of rank 0 six times as long. */
#define CASE_LIFETIME 240.0
/* Here even the steps of six hours last under a minute. */
#define SCALE_MIN 1e-7

static int64_t advance(database *db, history_setting name, int64_t time)
{
	time = MAX(time, database_setting(db, name));
	database_set(db, name, time);
	return time;
}

void upkeep_watch_clock(database *db, int64_t now)
{
	database_begin(db);
	int64_t before = database_setting(db, HISTORY_CLOCK);
	if (before && now - before > JUMP_MIN) {
		database_set(db, HISTORY_JUMPED, now);
		database_set(db, HISTORY_BEFORE_JUMP, before);
	}
	database_set(db, HISTORY_CLOCK, now);
	advance(db, HISTORY_CLOCK_MAX, now);
	/* Or nothing could be kept, after a clock that was ahead for long has been set right. */
	if (database_setting(db, HISTORY_FORGOTTEN) > now) {
		database_set(db, HISTORY_FORGOTTEN, 0);
	}
	database_commit(db);
}

static int64_t trusted_time(database *db, int64_t now)
{
	int64_t jumped = database_setting(db, HISTORY_JUMPED);
	return jumped && now >= jumped && now - jumped < JUMP_DOUBT ? database_setting(db, HISTORY_BEFORE_JUMP) : now;
}

/* Ages count back from the newest data, so that a history does not empty itself while nothing is recorded. */
static int64_t present_at(database *db, int64_t time)
{
	int64_t newest = DATABASE_RUN(db, "SELECT max(last) FROM blocks WHERE parent = 0 AND first <= ?", NUMBER(time));
	return MIN(time, newest);
}

history_limits upkeep_limits(database *db)
{
	int64_t age = database_setting(db, HISTORY_MAX_AGE), size = database_setting(db, HISTORY_MAX_SIZE);
	return (history_limits){age ? age : AGE_DEFAULT, size ? size : SIZE_DEFAULT};
}

static bool exceeds(database *db, double share)
{
	return (double) database_size(db) > share * (double) upkeep_limits(db).size;
}

bool upkeep_is_crowded(database *db)
{
	return exceeds(db, CROWDED);
}

/* Also deletes what has come in since, for a time that was forgotten already. */
static void forget(database *db, int64_t before)
{
	database_begin(db);
	int64_t oldest = DATABASE_RUN(db, "SELECT coalesce(min(start), ?1) FROM blocks WHERE parent = 0", NUMBER(before));
	before = advance(db, HISTORY_FORGOTTEN, oldest < before ? before : 0);
	for (int level = 0; level < HISTORY_LEVELS; level++) {
		DATABASE_RUN(db, "DELETE FROM blocks WHERE level = ? AND start < ?", NUMBER(level), NUMBER(before));
	}
	DATABASE_RUN(db, "DELETE FROM cases WHERE role IN (0, 1, 2) AND start < ?", NUMBER(before));
	DATABASE_RUN(db, "DELETE FROM presences WHERE hour < ?", NUMBER(before));
	DATABASE_RUN(db, "DELETE FROM gaps WHERE last < ?", NUMBER(before));
	DATABASE_RUN(db, "DELETE FROM segments WHERE last < ?", NUMBER(before));
	database_commit(db);
}

static int64_t ago(int64_t present, double days)
{
	return present - (int64_t) (days * HISTORY_DAY);
}

static void drop_level(database *db, int level, int64_t before)
{
	if (DATABASE_RUN(db, "SELECT 1 FROM blocks WHERE level = ? AND start < ? AND parent LIMIT 1", NUMBER(level),
			NUMBER(MAX(before, database_setting(db, HISTORY_DROPPED + level))))) {
		before = advance(db, HISTORY_DROPPED + level, before);
		DATABASE_RUN(db, "DELETE FROM blocks WHERE level = ? AND start < ? AND parent", NUMBER(level), NUMBER(before));
	}
}

#define AGED_CASES "start < ?1 - ?2 / 400 AND start < ?1 - CASE rank WHEN 0 THEN 6 * ?2 ELSE ?2 / rank END"

static void drop_cases(database *db, int64_t present, double scale)
{
	int64_t lifetime = present - ago(present, scale * CASE_LIFETIME);
	DATABASE_RUN(db,
		"INSERT OR IGNORE INTO gaps SELECT DISTINCT ?3, start - start % ?4, start - start % ?4 + ?4 - 1 FROM cases "
		"WHERE role = ?5 AND " AGED_CASES,
		NUMBER(present), NUMBER(lifetime), NUMBER(GAP_HEAPS), NUMBER(HISTORY_HOUR), NUMBER(CASE_SNAPSHOT));
	DATABASE_RUN(db, "DELETE FROM cases WHERE role IN (?3, ?4) AND " AGED_CASES, NUMBER(present), NUMBER(lifetime),
		NUMBER(CASE_REQUEST), NUMBER(CASE_SNAPSHOT));
}

static void coarsen(database *db, int64_t present, double scale)
{
	database_begin(db);
	for (int level = 0; level < HISTORY_LEVELS; level++) {
		for (int grade = 1; grade < HISTORY_GRADES; grade++) {
			DATABASE_RUN(db,
				"DELETE FROM grades WHERE grade = ?1 AND block IN (SELECT id FROM blocks WHERE level = ?2 AND start < "
				"?3) "
				"AND EXISTS (SELECT 1 FROM grades AS rougher WHERE rougher.block = grades.block AND rougher.grade < "
				"?1)",
				NUMBER(grade), NUMBER(level), NUMBER(ago(present, scale * lifetimes[level][grade])));
		}
		if (level + 1 < HISTORY_LEVELS) {
			drop_level(db, level, history_floor(ago(present, scale * lifetimes[level][0]), history_step(level + 1)));
		}
	}
	drop_cases(db, present, scale);
	database_commit(db);
}

static bool needs_room(database *db)
{
	return exceeds(db, ROOMY) && !db->error && !stop_requested();
}

static void squeeze(database *db, int64_t present)
{
	double scale = 1;
	while (needs_room(db) && scale > SCALE_MIN) {
		scale *= SHORTENING;
		coarsen(db, present, scale);
	}
}

/* Size is a limit even while the clock is in doubt: `present` is by the clock as it is, and `trusted` may be before. */
static void make_room(database *db, int64_t trusted, int64_t present)
{
	squeeze(db, trusted);
	if (present != trusted) {
		squeeze(db, present);
	}
	if (needs_room(db)) {
		int64_t midnight = history_ceiling(present + 1, HISTORY_DAY);
		rollup_run(db, midnight);
		coarsen(db, midnight, 0);
	}
	/* The newest day stays, whatever it takes. */
	for (int64_t next; needs_room(db); forget(db, next)) {
		next = DATABASE_RUN(db, "SELECT min(start) FROM blocks WHERE parent = 0");
		next = history_floor(next, HISTORY_DAY) + HISTORY_DAY;
		if (next > present) {
			break;
		}
	}
}

/* Free pages are used again, so they go back to the file system only when they are many. */
static void shrink(database *db)
{
	int64_t pages = DATABASE_RUN(db, "PRAGMA page_count"), free_pages = DATABASE_RUN(db, "PRAGMA freelist_count");
	double size = (double) pages * (double) DATABASE_RUN(db, "PRAGMA page_size");
	if (4 * free_pages > pages || size > (CROWDED + 0.02) * (double) upkeep_limits(db).size) {
		for (int64_t before = INT64_MAX; free_pages && free_pages < before && !stop_requested();) {
			before = free_pages;
			DATABASE_RUN(db, VACUUM_STEP);
			free_pages = DATABASE_RUN(db, "PRAGMA freelist_count");
		}
	}
}

void upkeep_run(database *db, int64_t now)
{
	upkeep_watch_clock(db, now);
	int64_t present = present_at(db, trusted_time(db, now));
	forget(db, history_floor(present - upkeep_limits(db).age, HISTORY_DAY));
	rollup_run(db, now - ROLL_DELAY);
	coarsen(db, present, 1);
	if (upkeep_is_crowded(db)) {
		make_room(db, present, present_at(db, now));
	}
	shrink(db);
	database_set(db, HISTORY_ROLLED, now);
}
