/* How far back a spool and its history go, and whether recordings are archived before they are evicted. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/salvage.h"
#include "archive/upkeep.h"
#include "doctor/checks.h"

/* An archiver makes a pass at least each minute. */
#define OVERDUE (5 * HISTORY_MINUTE)
#define LATELY HISTORY_DAY

static units_text time_since(int64_t time)
{
	int64_t age = MAX(units_now() - time, NS_PER_MS);
	units_text said = units_duration(age);
	if (age >= 2 * HISTORY_DAY) {
		snprintf(said.text, sizeof(said.text), "%d days", (int) (age / HISTORY_DAY));
	}
	return said;
}

static void suggest_archiving(const char *spool, const char *otherwise)
{
	remark_remedy(
		"keep 'sonde archive %s' running, as a service or within 'sonde serve'%s", remark_quote(spool), otherwise);
}

/* The one that ends last, or NULL. */
static const sonde_gap *last_gap(const gap_list *gaps, sonde_gap_cause cause)
{
	const sonde_gap *last = NULL;
	ARRAY_EACH (each, *gaps) {
		last = each->cause == cause && (!last || each->until > last->until) ? each : last;
	}
	return last;
}

static void check_turnover(const char *spool, const gap_list *gaps, bool archived)
{
	for (sonde_gap_cause cause = SONDE_GAP_AGE + 1; cause < SONDE_GAP_CAUSES; cause++) {
		const sonde_gap *last = last_gap(gaps, cause);
		if (!last || last->evicted <= units_now() - LATELY) {
			continue;
		}
		units_text age = units_duration(MAX(last->evicted - last->until, 0));
		if (archived) {
			remark(REMARK_OK, "recordings are evicted when %s old, but they are archived by then", age.text);
			return;
		}
		remark(REMARK_NOTE, "it turns over faster than sonde.max_age: at %s, recordings only %s old were evicted %s",
			units_time(last->evicted).text, age.text, gaps_cause(cause));
		suggest_archiving(spool,
			cause == SONDE_GAP_SIZE ? "; or raise sonde.max_size, or lower sonde.hz"
									: "; or leave sonde.dir empty for short commands that need no profile");
	}
}

/* What went before the first pass is not the archiver's failure. Returns whether any was lost. */
static bool check_losses(const char *spool, const gap_list *evicted, history *kept)
{
	int64_t since = MAX(database_setting(&kept->db, HISTORY_BEGUN), units_now() - LATELY);
	gap_list lost = {0};
	history_add_gaps(kept, &lost);
	size_t noted = lost.count;
	ARRAY_EACH (each, *evicted) {
		sonde_gap gap = *each;
		if (gaps_cut(&gap, kept->scanned)) {
			ARRAY_PUSH(lost, gap);
		}
	}
	time_span span = {0};
	bool goes_on = false;
	for (size_t i = 0; i < lost.count; i++) {
		if (gaps_cut(&lost.items[i], since)) {
			time_span_include(&span, lost.items[i].from, lost.items[i].until);
			goes_on |= i >= noted;
		}
	}
	ARRAY_FREE(lost);
	if (span.last) {
		remark(goes_on ? REMARK_PROBLEM : REMARK_NOTE,
			"it turns over faster than it is archived: recordings from between %s and %s are lost",
			units_time(span.first).text, units_time(span.last).text);
		suggest_archiving(spool, "; if it does, raise sonde.max_size");
	}
	return span.last;
}

static void describe(const char *spool, history *kept)
{
	history_limits limits = upkeep_limits(&kept->db);
	if (kept->extent.last) {
		remark(REMARK_OK, "its history goes back to %s (%s ago)", units_time(kept->extent.first).text,
			time_since(kept->extent.first).text);
	}
	remark(REMARK_OK, "the history takes %s of %s, and keeps up to %g days", units_bytes(database_size(&kept->db)).text,
		units_bytes(limits.size).text, (double) limits.age / HISTORY_DAY);
	bool overdue = units_now() - kept->scanned > OVERDUE;
	if (kept->scanned) {
		remark(overdue ? REMARK_NOTE : REMARK_OK, "it was last archived at %s (%s ago)", units_time(kept->scanned).text,
			time_since(kept->scanned).text);
	} else {
		remark(REMARK_NOTE, "no pass of the archiver has finished yet");
	}
	if (overdue) {
		suggest_archiving(spool, ", and see what it says");
	}
}

/* Returns whether it can be used. */
static bool check_soundness(const char *spool, history *kept)
{
	if (kept->problem && access(kept->directory, R_OK | X_OK) != 0 && errno == EACCES) {
		remark(REMARK_NOTE, "you may not read its history");
		remark_remedy("use sudo, or join the group of %s", remark_quote(kept->directory));
		return false;
	}
	if (!kept->problem) {
		salvage_check(&kept->db);
		kept->problem = kept->db.error ? history_failure(&kept->db) : NULL;
	}
	if (kept->problem) {
		remark(REMARK_PROBLEM, "its history cannot be used: %s", kept->problem);
		remark_remedy("then, as the archiver's user, run: sonde archive --check %s", remark_quote(spool));
	}
	return !kept->problem;
}

static void check_leftover(const char *directory)
{
	char *path = memory_printf("%s/" HISTORY_FILE SALVAGE_SUFFIX, directory);
	struct stat status;
	if (lstat(path, &status) == 0) {
		remark(REMARK_NOTE, "the history was mended, and the damaged file still takes %s",
			units_bytes(status.st_size).text);
		remark_remedy("rm %s", remark_quote(path));
	}
	free(path);
}

void check_history(const char *spool, uid_t owner)
{
	catalog all = {.quiet = true};
	int64_t first = INT64_MAX;
	if (access(spool, R_OK) == 0 && catalog_scan(&all, (char *const *) &spool, 1)) {
		ARRAY_EACH (each, all.segments) {
			first = MIN(first, each->start);
		}
	}
	if (all.segments.count) {
		remark(REMARK_OK, "its recordings go back to %s (%s ago)", units_time(first).text, time_since(first).text);
	}
	char *directory = memory_printf("%s/" HISTORY_DIRECTORY, spool);
	history_list found = {0};
	if (lstat(directory, &(struct stat){0}) == 0) {
		history_open(&found, directory, owner);
	}
	if (found.count && check_soundness(spool, *found.items)) {
		describe(spool, *found.items);
		if (!check_losses(spool, &all.gaps, *found.items)) {
			check_turnover(spool, &all.gaps, true);
		}
		check_leftover(directory);
	} else {
		if (!found.count && all.segments.count) {
			remark(REMARK_NOTE, "there is no history, so what the spool evicts is gone");
			suggest_archiving(spool, "");
		}
		check_turnover(spool, &all.gaps, false);
	}
	history_close_all(&found);
	catalog_free(&all);
	free(directory);
}
