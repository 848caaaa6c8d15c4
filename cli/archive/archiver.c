#include "archive/archiver.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "archive/backlog.h"
#include "archive/intake.h"
#include "archive/pace.h"
#include "archive/replacement.h"
#include "archive/salvage.h"
#include "archive/upkeep.h"
#include "history/blocks.h"
#include "history/place.h"
#include "read/source.h"
#include "util/message.h"
#include "util/stop.h"

#define LOCK_RETRY (50 * NS_PER_MS)
#define ATTEMPTS_MAX 5
#define ROLL_PERIOD (5 * HISTORY_MINUTE)
/* A check reads the whole file, and pushes the application's files out of the cache. */
#define CHECK_PERIOD (7 * HISTORY_DAY)
#define CHEAP_CHECK_SIZE (32 << 20)

/* Only its owner can open it, so nobody else can hold it. Gives -1 with errno, which is 0 after a signal. */
static int take_turn(const char *path)
{
	char *name = memory_printf("%s.lock", path);
	int lock = place_open_private(name);
	free(name);
	while (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0) {
		int error = errno == EWOULDBLOCK ? 0 : errno;
		if (error || stop_requested()) {
			close(lock);
			errno = error;
			return -1;
		}
		stop_sleep(LOCK_RETRY);
	}
	return lock;
}

static bool is_due(database *db, history_setting last, int64_t period)
{
	return llabs(units_now() - database_setting(db, last)) >= period;
}

/* What the spool evicted before the last pass saw it is lost. What the list says of the future is not believed. */
static void note_losses(database *db, const gap_list *gaps, int64_t scanned)
{
	ARRAY_EACH (each, *gaps) {
		sonde_gap gap = *each;
		if (gap.until <= units_now() && gaps_cut(&gap, scanned)) {
			database_add_gap(db, (int) gap.cause, gap.from, gap.until);
			if (scanned) {
				message_warning(
					"data is lost: recordings from between %s and %s were evicted %s, before they were archived",
					units_time(gap.from).text, units_time(gap.until).text, gaps_cause((sonde_gap_cause) gap.cause));
			}
		}
	}
}

static int64_t size_of(const catalog *ranges)
{
	int64_t size = 0;
	ARRAY_EACH (each, ranges->segments) {
		size += (int64_t) (each->to - each->from);
	}
	return size;
}

/* False if a file went during a read, so that the spool must be scanned again. */
static bool take_backlog(archiver *of, database *db, backlog *pending)
{
	bool whole = true;
	for (catalog ranges; whole && !db->error && !stop_requested() && (ranges = backlog_next(pending)).segments.count;
		 catalog_free(&ranges)) {
		database_begin(db);
		whole = intake_add(db, &ranges, &of->spool, &pending->stopped) || db->error;
		if (!whole) {
			database_fail(db, SQLITE_ABORT, "a recording went during the read");
		}
		of->taken += database_commit(db) ? size_of(&ranges) : 0;
		if (!whole) {
			database_forgive(db);
		} else if (upkeep_is_crowded(db)) {
			upkeep_run(db, units_now());
		}
	}
	return whole;
}

static void tell_of_deferred(archiver *of, size_t deferred)
{
	if (deferred && !of->deferred) {
		message_warning(
			"some recordings in '%s' are dated far ahead of the clock, and are not archived until then", of->directory);
	}
	of->deferred = deferred;
}

static void take_spool(archiver *of, database *db)
{
	bool done = false;
	for (int attempt = 0; !done && attempt < ATTEMPTS_MAX; attempt++) {
		backlog pending;
		if (!backlog_open(&pending, db, &of->spool, of->directory, of->pause)) {
			database_fail(db, SQLITE_CANTOPEN, "the spool cannot be read");
		}
		tell_of_deferred(of, pending.deferred);
		done = take_backlog(of, db, &pending);
		if (done && !stop_requested()) {
			database_begin(db);
			int64_t before = database_setting(db, HISTORY_SCANNED);
			note_losses(db, &of->spool.gaps, before);
			if (!before) {
				database_set(db, HISTORY_BEGUN, pending.scanned);
			}
			database_set(db, HISTORY_SCANNED, pending.scanned);
			database_commit(db);
		}
		backlog_close(&pending);
	}
	if (!done) {
		database_fail(db, SQLITE_BUSY, "recordings keep going while they are read; raise sonde.max_size");
	}
}

static void store_limits(archiver *of, database *db)
{
	if (of->max_age) {
		database_set(db, HISTORY_MAX_AGE, of->max_age);
	}
	if (of->max_size) {
		database_set(db, HISTORY_MAX_SIZE, of->max_size);
	}
}

static void work(archiver *of, database *db, bool thorough)
{
	store_limits(of, db);
	if (!thorough && !is_due(db, HISTORY_SCANNED, of->pause / 2)) {
		return;
	}
	if (of->check || is_due(db, HISTORY_CHECKED, CHECK_PERIOD) || (thorough && database_size(db) < CHEAP_CHECK_SIZE)) {
		salvage_check(db);
		database_set(db, HISTORY_CHECKED, units_now());
	}
	upkeep_watch_clock(db, units_now());
	if (!db->error) {
		take_spool(of, db);
	}
	if (thorough || is_due(db, HISTORY_ROLLED, ROLL_PERIOD)) {
		upkeep_run(db, units_now());
	}
	of->size = database_size(db);
	of->extent = blocks_extent(db);
}

/* Gives whether the store is damaged. */
static bool attempt(archiver *of, const char *path, bool thorough)
{
	database db;
	if (database_open(&db, path, SQLITE_OPEN_READWRITE)) {
		work(of, &db, thorough);
	}
	bool damaged = database_is_damaged(&db);
	of->problem = db.error ? memory_strdup(db.problem) : NULL;
	of->refused = db.error == SQLITE_FORMAT || db.error == SQLITE_READONLY;
	database_close(&db);
	return damaged;
}

static void mend(archiver *of, const char *path)
{
	char *damage = of->problem;
	char *obstacle = catalog_scan(&of->spool, &of->directory, 1) ? salvage_run(path, &of->spool)
																 : memory_strdup("the spool cannot be read");
	if (obstacle) {
		of->problem = memory_printf("it is damaged (%s), and cannot be mended: %s", damage, obstacle);
	} else {
		message_warning(
			"the history was damaged (%s). What could be read is in a new one; the old one is '%s" SALVAGE_SUFFIX
			"', and can be deleted",
			damage, path);
		of->check = false;
		attempt(of, path, true);
	}
	free(obstacle);
	free(damage);
}

void archiver_pass(archiver *of, bool thorough)
{
	free(of->problem);
	of->spool.dated = of->spool.skips_archived = true;
	of->taken = 0;
	char *path = place_make(of->directory, &of->problem);
	int lock = path ? take_turn(path) : -1;
	if (path && lock < 0 && errno) {
		of->problem = memory_strdup(strerror(errno));
	}
	of->refused = of->problem && errno != ENOSPC && errno != EDQUOT && errno != ENOENT;
	if (lock >= 0) {
		source_confine(true);
		of->problem = access(path, F_OK) == 0 ? NULL : replacement_create(path);
		if (!of->problem && attempt(of, path, thorough)) {
			mend(of, path);
		}
		source_confine(false);
		close(lock);
	}
	if (!of->problem) {
		of->max_age = of->max_size = 0;
		of->check = false;
	}
	of->pause = pace_choose(of->pause, &of->spool.gaps, units_now());
	free(path);
	memory_trim();
}

void archiver_free(archiver *of)
{
	free(of->problem);
	catalog_free(&of->spool);
}
