#include "evict.h"
#include "gaps.h"
#include "pack.h"

#include <errno.h>

/* Files that are deleted between two looks at the clock. */
#define BATCH 128
#define PACKABLE_MAX (256 << 10)
/* Where room is short, floods give way until they have only this part of max_size. */
#define FLOOD_PART 8
/* Otherwise they may have this much, which bounds the segments that readers and the agent keep track of. */
#define FLOOD_ALLOWANCE (32 << 20)
/* A segment starts at its first flush, and holds what happened since the flush before. */
#define LEAD (500 * SONDE_MS)

typedef struct {
	const sonde_spool *spool;
	sonde_inventory *inventory;
	int64_t now, deadline;
	bool late;
	bool cannot_pack;
} sweeper;

/* The most that may stay. */
typedef struct {
	uint64_t files, bytes, flood_bytes;
} bounds;

static const bounds unbounded = {UINT64_MAX, UINT64_MAX, UINT64_MAX};

/* Once near a limit, going a tenth below it puts off the next sweep. */
static uint64_t aim(uint64_t used, uint64_t limit)
{
	return limit && used > limit - limit / 20 ? limit - limit / 10 : UINT64_MAX;
}

static bool exceeds(const sonde_inventory *inventory, bounds most)
{
	return inventory->kept > most.files || inventory->bytes > most.bytes || inventory->flood_bytes > most.flood_bytes;
}

static bool must_go(const sweeper *s, const sonde_file_entry *file, sonde_gap_cause cause, bounds most)
{
	const sonde_spool_options *limits = &s->spool->options;
	const sonde_inventory *inventory = s->inventory;

	switch (cause) {
		case SONDE_GAP_AGE:
			return limits->max_age && s->now - file->modified > limits->max_age;
		case SONDE_GAP_FLOOD:
			return file->flood && exceeds(inventory, most) &&
				(inventory->flood_bytes > limits->max_size / FLOOD_PART || inventory->kept > most.files);
		default:
			return exceeds(inventory, most);
	}
}

/* The gaps are saved first, so that no kill leaves a loss untold; on a full disk they can be saved only afterwards.
 * Returns false, with nothing deleted, if the process is another user just now. */
static bool delete_batch(const sweeper *s, sonde_gap_cause cause, sonde_file_entry *const *files, size_t count)
{
	sonde_gaps gaps;

	bool loaded = sonde_gaps_load(&gaps, s->spool);
	for (size_t i = 0; i < count; i++) {
		sonde_gaps_add(&gaps, (sonde_gap){cause, SONDE_MAX(files[i]->start - LEAD, 0), files[i]->modified, s->now});
	}
	bool saved = loaded && sonde_gaps_save(&gaps, s->spool);
	bool allowed = saved || (loaded && errno != EACCES && errno != EPERM);
	for (size_t i = 0; i < count; i++) {
		if (!allowed || !sonde_file_entry_delete(s->spool, files[i])) {
			sonde_inventory_put(s->inventory, files[i], files[i]);
		}
	}
	if (allowed && !saved) {
		sonde_gaps_save(&gaps, s->spool);
	}
	return allowed;
}

/* Returns false if it had to stop early. */
static bool delete_oldest(sweeper *s, sonde_gap_cause cause, bounds most)
{
	sonde_file_entry *batch[BATCH];
	size_t count = 0;

	for (size_t i = 0; i < s->inventory->count; i++) {
		sonde_file_entry *file = &s->inventory->files[i];
		if (file->gone || !must_go(s, file, cause, most)) {
			continue;
		}
		if (count == BATCH) {
			if (!delete_batch(s, cause, batch, count) || sonde_now() >= s->deadline) {
				return false;
			}
			count = 0;
		}
		sonde_inventory_remove(s->inventory, file);
		batch[count++] = file;
	}
	return !count || delete_batch(s, cause, batch, count);
}

static void pack_oldest(sweeper *s, bool flood, uint64_t below, bounds most)
{
	sonde_packing job = {.flood = flood, .below = below, .deadline = s->deadline};

	while (!s->late && exceeds(s->inventory, most) && sonde_pack(s->spool, s->inventory, &job)) {
		s->late = sonde_now() >= s->deadline;
	}
	s->cannot_pack |= job.failed;
}

static bounds aims(const sweeper *s)
{
	return (bounds){
		aim(s->inventory->kept, SONDE_FILES_MAX), aim(s->inventory->bytes, s->spool->options.max_size), UINT64_MAX};
}

bool sonde_evict(const sonde_spool *spool, sonde_inventory *inventory, bool may_pack, int64_t deadline)
{
	sweeper s = {spool, inventory, sonde_clock(CLOCK_REALTIME), deadline, false, !may_pack};
	uint64_t max_size = spool->options.max_size;

	if (!delete_oldest(&s, SONDE_GAP_AGE, unbounded)) {
		return false;
	}
	bounds most = aims(&s);
	if (may_pack) {
		pack_oldest(&s, true, SONDE_TINY, most);
		pack_oldest(&s, false, SONDE_TINY, most);
		pack_oldest(&s, false, PACKABLE_MAX, (bounds){most.files, UINT64_MAX, UINT64_MAX});
	}
	if (!max_size) {
		return !s.late;
	}

	most = aims(&s);
	/* What the next sweep can still pack is not deleted, unless packing has fallen far behind. */
	if (s.late || s.cannot_pack) {
		most.files = inventory->kept > 2 * (uint64_t) SONDE_FILES_MAX ? inventory->kept - BATCH : UINT64_MAX;
	}
	if (s.late) {
		most.bytes = inventory->bytes > max_size ? most.bytes : UINT64_MAX;
	}
	bounds flood = {most.files, most.bytes, SONDE_MAX(max_size / FLOOD_PART, FLOOD_ALLOWANCE)};
	return delete_oldest(&s, SONDE_GAP_FLOOD, flood) &&
		delete_oldest(&s, SONDE_GAP_SIZE, (bounds){UINT64_MAX, most.bytes, UINT64_MAX}) &&
		delete_oldest(&s, SONDE_GAP_FILES, (bounds){most.files, UINT64_MAX, UINT64_MAX}) && !s.late;
}
