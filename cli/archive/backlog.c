#include "archive/backlog.h"

#include "archive/upkeep.h"
#include "history/ledger.h"
#include "read/source.h"
#include "util/stop.h"

/* A minute of 64 busy workers. It bounds the memory. */
#define BATCH_SIZE (24 << 20)
/* A process with a running request writes twice a second. */
#define GROWTH_WAIT (1200 * NS_PER_MS)
#define LATELY (5 * NS_PER_SECOND)
/* The last record of a request names its endpoint, so its samples wait for that, but no longer than this. */
#define REQUEST_WAIT_MAX (2 * HISTORY_MINUTE)
/* What is dated further ahead does not age, and would crowd out the past. It gets only this part of the limit. */
#define AHEAD HISTORY_DAY
#define AHEAD_PARTS 2048

typedef struct backlog_place {
	int64_t time; /* never before that of an earlier segment of the process */
	size_t index;
} backlog_place;

/* By id: the position of the chunk with its first record, or 0 if nothing need wait for it. */
static void note_request(map *awaited, cursor body, uint64_t position)
{
	cursor_number(&body);
	uint64_t *first = map_at(awaited, cursor_number(&body)), kind = cursor_number(&body), flags = cursor_number(&body);
	cursor_offset(&body);
	bool waits =
		kind != SONDE_REQUEST_SCRIPT && !(flags & SONDE_REQUEST_FINISHED) && cursor_duration(&body) < REQUEST_WAIT_MAX;
	*first = !waits ? 0 : *first ? *first : position;
}

/* Positions count on through the segments of a process, and this one's begin at `base`. */
static void note_requests(map *awaited, const catalog_segment *of, uint64_t base)
{
	source input;
	if (!source_open(&input, of->path)) {
		return;
	}
	cursor chunk, body;
	for (uint64_t offset = MAX(of->from, SONDE_PREAMBLE_SIZE), next, kind;
		 offset < of->length && source_chunk(&input, of->file_offset + offset, false, &chunk) == CHUNK_WHOLE;
		 offset = next) {
		next = offset + SONDE_CHUNK_HEADER_SIZE + cursor_left(&chunk);
		while (cursor_record(&chunk, &kind, &body)) {
			if (kind == SONDE_RECORD_REQUEST) {
				note_request(awaited, body, base + offset);
			}
		}
	}
	source_close(&input);
}

/* The position at which a process's first request begins that is still running, or UINT64_MAX. A segment that ended
 * before `since` does not wait, since it may be the next to be evicted. */
static uint64_t first_awaited(const catalog_segment *first, const catalog_segment *end, int64_t since)
{
	map awaited = {0};
	for (uint64_t base = 0; first < end; base += first++->length) {
		if (scan_has_range(first) && (!first->ended || first->modified >= since)) {
			note_requests(&awaited, first, base);
		}
	}
	uint64_t position = UINT64_MAX;
	const map_entry *request;
	for (size_t at = 0; (request = map_next(&awaited, &at));) {
		position = request->value ? MIN(position, request->value) : position;
	}
	map_free(&awaited);
	return position;
}

static void hold_back(catalog_segment *first, const catalog_segment *end, int64_t since)
{
	for (uint64_t left = first_awaited(first, end, since); first < end; first++) {
		first->to = left > SONDE_PREAMBLE_SIZE ? MIN(left, first->length) : 0;
		left -= MIN(left, first->length);
	}
}

/* A request goes on in the next segment, which may not have been written yet. */
static bool may_grow(const catalog_segment *last, int64_t now)
{
	return last->modified > now - LATELY && (!last->ended || first_awaited(last, last + 1, 0) != UINT64_MAX);
}

static uint64_t state_of(const catalog_segment *last)
{
	return map_mix(last->sequence) + last->length;
}

/* `growing` gets the keys of processes that wrote between two scans. Clocks cannot tell that from a kill just now. */
static bool scan(backlog *b, char *directory, map *growing)
{
	catalog *spool = b->spool;
	b->scanned = units_now();
	if (!catalog_scan(spool, &directory, 1)) {
		return false;
	}
	map states = {0};
	bool waits = false;
	for (size_t end = 0; end < spool->segments.count;) {
		end = catalog_process_end(spool, end);
		const catalog_segment *last = &spool->segments.items[end - 1];
		*map_at(&states, profile_process_key(last->process_id)) = state_of(last);
		waits = waits || may_grow(last, b->scanned);
	}
	bool scanned = true;
	if (waits) {
		stop_sleep(GROWTH_WAIT);
		b->scanned = units_now();
		scanned = catalog_scan(spool, &directory, 1);
	}
	ARRAY_EACH (each, spool->segments) {
		uint64_t key = profile_process_key(each->process_id);
		*map_at(growing, key) = map_get(&states, key) != state_of(each);
	}
	map_free(&states);
	return scanned;
}

static int earliest_first(const void *left, const void *right)
{
	const backlog_place *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->index, b->index);
}

static void defer_the_future(backlog *b, database *db)
{
	int64_t future = MAX(b->scanned, database_setting(db, HISTORY_CLOCK_MAX));
	sum_add(&future, AHEAD);
	int64_t room = upkeep_limits(db).size / AHEAD_PARTS -
		DATABASE_RUN(db, "SELECT total(taken) FROM segments WHERE last > ?", NUMBER(future));
	size_t kept = 0;
	ARRAY_EACH (place, b->order) {
		const catalog_segment *each = &b->spool->segments.items[place->index];
		int64_t size = scan_times(each).last > future ? (int64_t) (each->to - each->from) : 0;
		if (!size || size <= room) {
			room -= size;
			b->order.items[kept++] = *place;
		}
	}
	b->deferred = b->order.count - kept;
	b->order.count = kept;
}

static void leave_out_archived(database *db, catalog *spool)
{
	int64_t blind = database_setting(db, HISTORY_BLIND), forgotten = database_setting(db, HISTORY_FORGOTTEN);
	ARRAY_EACH (each, spool->segments) {
		ledger_entry entry = ledger_find(db, each->id);
		if (ledger_presume(&entry, blind, each->start, each->length)) {
			ledger_put(db, &entry);
		}
		each->archived = (archived_part){NULL, entry.taken, entry.times};
		each->from = scan_times(each).last < forgotten ? each->length : MIN(entry.taken, each->length);
	}
}

bool backlog_open(backlog *b, database *db, catalog *spool, char *directory, int64_t pause)
{
	*b = (backlog){.spool = spool};
	map growing = {0};
	bool scanned = scan(b, directory, &growing);
	leave_out_archived(db, spool);
	catalog_segment *all = spool->segments.items;
	for (size_t i = 0; scanned && i < spool->segments.count;) {
		size_t end = catalog_process_end(spool, i);
		uint64_t key = profile_process_key(all[i].process_id);
		*map_at(&b->stopped, key) = !map_get(&growing, key);
		if (map_get(&growing, key)) {
			hold_back(all + i, all + end, b->scanned - MAX(pause, 2 * GROWTH_WAIT));
		}
		for (int64_t time = 0; i < end; i++) {
			time = MAX(time, all[i].start);
			if (all[i].from < all[i].to) {
				ARRAY_PUSH(b->order, (backlog_place){time, i});
			}
		}
	}
	ARRAY_SORT(b->order, earliest_first);
	defer_the_future(b, db);
	map_free(&growing);
	return scanned;
}

/* Adds a process's chosen segments, the one before and the one after them, and its last. */
static void add_process(catalog *to, const catalog_segment *all, const bool *chosen, size_t first, size_t end)
{
	bool begun = false;
	for (size_t i = first; i < end; i++) {
		catalog_segment range = all[i];
		bool before = i + 1 < end && chosen[i + 1] && !all[i + 1].from;
		if (!chosen[i]) {
			range.from = range.to = begun ? 0 : range.length;
		}
		if (chosen[i] || before || (begun && (chosen[i - 1] || i + 1 == end))) {
			ARRAY_PUSH(to->segments, range);
		}
		begun |= chosen[i];
	}
}

catalog backlog_next(backlog *b)
{
	const catalog *spool = b->spool;
	bool *chosen = memory_alloc(spool->segments.count, sizeof(*chosen));
	for (uint64_t size = 0; b->done < b->order.count && size < BATCH_SIZE; b->done++) {
		size_t index = b->order.items[b->done].index;
		size += spool->segments.items[index].to - spool->segments.items[index].from;
		chosen[index] = true;
	}
	catalog ranges = {0};
	for (size_t first = 0, end; first < spool->segments.count; first = end) {
		end = catalog_process_end(spool, first);
		add_process(&ranges, spool->segments.items, chosen, first, end);
	}
	free(chosen);
	return ranges;
}

void backlog_close(backlog *b)
{
	map_free(&b->stopped);
	ARRAY_FREE(b->order);
}
