#include "serve/metrics_follow.h"

#include <errno.h>
#include <unistd.h>
#include <xxhash.h>

#define WRITTEN_LATELY (5 * NS_PER_SECOND)
/* A segment that has gone may come back, as when its directory could not be read for a while. */
#define DEPARTED_KEPT 50000

typedef struct metrics_cursor {
	uint64_t key, process, sequence;
	uint64_t taken;
	uint64_t scan; /* the last that listed it */
	bool behind, growing; /* then: it had more than could be taken; it was about to get more */
	bool malformed;
} metrics_cursor;

static uint64_t hash_id(const uint8_t id[SONDE_ID_SIZE])
{
	return XXH3_64bits(id, SONDE_ID_SIZE);
}

/* Returns how many segments of its process came and went unseen before it. */
static int64_t index_cursor(metrics_follower *spool, size_t index)
{
	const metrics_cursor *cursor = &spool->cursors.items[index];
	*map_at(&spool->places, cursor->key) = index + 1;
	uint64_t *next = map_at(&spool->sequences, cursor->process);
	int64_t unseen = *next && cursor->sequence > *next ? (uint32_t) (cursor->sequence - *next) : 0;
	*next = MAX(*next, cursor->sequence + 1);
	return unseen;
}

static metrics_cursor *cursor_of(metrics_follower *spool, const catalog_segment *segment)
{
	uint64_t key = hash_id(segment->id), place = map_get(&spool->places, key);
	if (!place) {
		ARRAY_PUSH(spool->cursors,
			(metrics_cursor){.key = key, .process = hash_id(segment->process_id), .sequence = segment->sequence});
		place = spool->cursors.count;
		spool->state.evicted += index_cursor(spool, place - 1);
	}
	return &spool->cursors.items[place - 1];
}

static void follow_segment(metrics_follower *spool, const catalog_segment *segment, const catalog_segment *before)
{
	metrics_state *state = &spool->state;
	metrics_cursor *cursor = cursor_of(spool, segment);
	if (cursor->taken < segment->length) {
		catalog_segment range = *segment;
		range.from = cursor->taken;
		metrics_outcome outcome = metrics_count(&spool->counter, &range, before);
		cursor->taken = outcome.counted ? range.to : range.from;
		cursor->malformed |= outcome.malformed;
	}
	cursor->scan = spool->scans;
	cursor->behind = cursor->taken < segment->length;
	cursor->growing = !segment->ended && segment->modified > state->scanned - WRITTEN_LATELY;
	state->damaged += cursor->malformed && !segment->file_damaged;
	state->written = MAX(state->written, MIN(segment->modified, state->scanned));
}

/* What the writers' lists of evictions say of the time since the last scan. */
typedef enum {
	EVICTED_NOTHING,
	EVICTED_COUNTED,
	EVICTED_UNCOUNTED,
} eviction;

static eviction read_gaps(metrics_follower *spool)
{
	int64_t covered = spool->covered;
	spool->covered = MAX(covered, units_now());
	eviction worst = EVICTED_NOTHING;
	ARRAY_EACH (gap, spool->catalog.gaps) {
		bool lately = gap->evicted > spool->state.scanned - WRITTEN_LATELY;
		worst = MAX(worst, gap->until > covered ? EVICTED_UNCOUNTED : lately ? EVICTED_COUNTED : EVICTED_NOTHING);
		spool->covered = MAX(spool->covered, gap->until);
	}
	return worst;
}

/* Of the segments that the last scan had and this one has not. One that was growing has most likely lost its end,
 * unless the writers say that they took only what had been counted. */
static int64_t count_cut_short(const metrics_follower *spool, eviction noted)
{
	int64_t count = 0;
	ARRAY_EACH (cursor, spool->cursors) {
		count += cursor->scan + 1 == spool->scans && (cursor->behind || (cursor->growing && noted != EVICTED_COUNTED));
	}
	return count;
}

static int latest_first(const void *left, const void *right)
{
	return COMPARE(((const metrics_cursor *) right)->scan, ((const metrics_cursor *) left)->scan);
}

static void forget_the_departed(metrics_follower *spool)
{
	size_t recent = 0;
	ARRAY_EACH (cursor, spool->cursors) {
		recent += cursor->scan + 1 >= spool->scans;
	}
	if (spool->cursors.count - recent < 2 * DEPARTED_KEPT) {
		return;
	}
	ARRAY_SORT(spool->cursors, latest_first);
	spool->cursors.count = recent + DEPARTED_KEPT;
	map_free(&spool->places);
	map_free(&spool->sequences);
	for (size_t i = 0; i < spool->cursors.count; i++) {
		index_cursor(spool, i);
	}
}

/* A spool that PHP has not made yet is an empty one. */
static bool scan(metrics_follower *spool)
{
	ARRAY(char *) present = {0};
	for (size_t i = 0; i < spool->input_count; i++) {
		if (access(spool->inputs[i], F_OK) == 0 || errno != ENOENT) {
			ARRAY_PUSH(present, spool->inputs[i]);
		}
	}
	bool scanned = catalog_scan(&spool->catalog, present.items, present.count);
	ARRAY_FREE(present);
	return scanned;
}

bool metrics_follow(metrics_follower *spool)
{
	metrics_state *state = &spool->state;
	int64_t now = units_now(), evicted = state->evicted;
	if (!scan(spool)) {
		return false;
	}
	eviction noted = read_gaps(spool);
	spool->scans++;
	state->began = state->began ? state->began : now;
	state->scanned = now;
	state->damaged = (int64_t) spool->catalog.damaged;

	const catalog_segment *all = spool->catalog.segments.items;
	for (size_t first = 0, end; first < spool->catalog.segments.count; first = end) {
		end = catalog_process_end(&spool->catalog, first);
		for (size_t i = first; i < end; i++) {
			follow_segment(spool, &all[i], i > first ? &all[i - 1] : NULL);
		}
	}
	metrics_count_finish(&spool->counter, now);

	/* What went before the first read is no loss here. A process that came and went unseen has left only a gap. */
	state->evicted += count_cut_short(spool, noted);
	state->evicted = spool->scans == 1 ? 0 : MAX(state->evicted, evicted + (noted == EVICTED_UNCOUNTED));
	forget_the_departed(spool);
	return true;
}

void metrics_follower_free(metrics_follower *spool)
{
	metrics_counter_free(&spool->counter);
	catalog_free(&spool->catalog);
	ARRAY_FREE(spool->cursors);
	map_free(&spool->places);
	map_free(&spool->sequences);
}
