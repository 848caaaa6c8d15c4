#include "ship/follow.h"

#include <string.h>

#include "ship/batch.h"
#include "ship/crowding.h"
#include "util/message.h"

#define WRITTEN_LATELY (5 * NS_PER_SECOND)
#define SEGMENTS_A_PROCESS 3

typedef struct {
	int64_t files, bytes;
} loss;

static void report_eviction(loss lost)
{
	if (lost.files) {
		message_warning("data is lost: %s in %s recording%s was evicted from the spool before it was sent; "
						"a larger sonde.max_size or sonde.max_age keeps it longer",
			units_bytes(lost.bytes).text, units_count(lost.files).text, units_plural(lost.files));
	}
}

/* Gives each segment a cursor. Returns how many segments came and went unseen, by the gaps in sequence numbers. */
static int64_t note_present(const follower *spool, state *known, bool *present)
{
	map next_sequence = {0};
	size_t old_count = known->cursors.count;
	for (size_t i = 0; i < old_count; i++) {
		const state_cursor *cursor = &known->cursors.items[i];
		uint64_t *next = map_at(&next_sequence, profile_process_key(cursor->process_id));
		*next = (uint64_t) cursor->sequence >= *next ? (uint64_t) cursor->sequence + 1 : *next;
	}
	int64_t unseen = 0;
	for (size_t i = 0; i < spool->catalog.segments.count; i++) {
		const catalog_segment *segment = &spool->catalog.segments.items[i];
		state_cursor *cursor = state_find_cursor(known, segment->id);
		if (cursor) {
			size_t index = (size_t) (cursor - known->cursors.items);
			present[index < old_count ? index : old_count] = true;
		} else {
			state_cursor added = {.sequence = (json_int_t) segment->sequence};
			memcpy(added.id, segment->id, SONDE_ID_SIZE);
			memcpy(added.process_id, segment->process_id, SONDE_ID_SIZE);
			cursor = state_add_cursor(known, &added);
			uint64_t *next = map_at(&next_sequence, profile_process_key(segment->process_id));
			if (segment->sequence >= *next) {
				unseen += (uint32_t) (segment->sequence - *next);
				*next = segment->sequence + 1;
			}
		}
		cursor->length = (json_int_t) segment->length > cursor->length ? (json_int_t) segment->length : cursor->length;
		cursor->ended = segment->ended;
		cursor->growing = !segment->ended && segment->modified > spool->scanned - WRITTEN_LATELY;
		cursor->missing_since = 0;
	}
	map_free(&next_sequence);
	return unseen;
}

static void note_missing(const follower *spool, state *known, const bool *present, size_t count)
{
	bool was_away = spool->scanned - known->scanned > 3 * spool->config->interval + WRITTEN_LATELY;
	loss lost = {0};
	int64_t cut_short = 0, rescued = 0;
	for (size_t i = 0; i < count; i++) {
		state_cursor *cursor = &known->cursors.items[i];
		if (present[i] || cursor->missing_since) {
			continue;
		}
		cursor->missing_since = spool->scanned;
		if (cursor->taken < cursor->length) {
			lost.files++;
			lost.bytes += cursor->length - cursor->taken;
		} else if (!cursor->ended && (cursor->growing || was_away)) {
			cut_short++;
		} else {
			rescued += state_awaits(known, cursor->id);
		}
	}
	report_eviction(lost);
	if (cut_short) {
		message_warning("data may be lost: %s unfinished recording%s evicted from the spool before the rest was sent",
			units_count(cut_short).text, cut_short == 1 ? " was" : "s were");
	}
	if (rescued) {
		message_note("%s recording%s evicted from the spool before being sent, but the data is in requests that wait",
			units_count(rescued).text, rescued == 1 ? " was" : "s were");
	}
}

bool follow_scan(follower *spool, state *known)
{
	spool->scanned = units_now();
	spool->behind = catalog_scan(&spool->catalog, &spool->config->spool, 1);
	if (!spool->behind) {
		return false;
	}
	size_t count = known->cursors.count;
	bool *present = memory_alloc(count + 1, sizeof(bool));
	int64_t unseen = note_present(spool, known, present);
	note_missing(spool, known, present, count);
	free(present);
	if (unseen) {
		message_warning("data is lost: %s recording%s evicted from the spool before the agent saw and sent %s",
			units_count(unseen).text, unseen == 1 ? " was" : "s were", unseen == 1 ? "it" : "them");
	}
	known->scanned = spool->scanned;
	return true;
}

typedef struct {
	backend_sink sink;
	outbox *outbox;
} storing_sink;

static void store_request(backend_sink *sink, const backend_upload *upload, const backend_request *request)
{
	char *about = memory_printf("the %s%s%s from %s", request->content, *upload->service ? " of " : "", upload->service,
		units_time(upload->resource.span.first).text);
	outbox_add_request(((storing_sink *) sink)->outbox, request, about, upload->resource.span.first);
	free(about);
}

/* Where the new part of a segment starts; its length if there is none. What has aged out counts as taken. */
static uint64_t fresh_from(const follower *spool, state *known, const catalog_segment *segment, loss *aged)
{
	state_cursor *cursor = state_find_cursor(known, segment->id);
	int64_t end = (int64_t) segment->length, max_age = spool->config->max_age;
	if (!cursor || cursor->missing_since || cursor->taken >= end || cursor->length < end) {
		return segment->length;
	}
	if (max_age && segment->modified < spool->scanned - max_age) {
		*aged = (loss){aged->files + 1, aged->bytes + end - cursor->taken};
		cursor->taken = end;
	}
	return (uint64_t) cursor->taken;
}

/* Takes only the oldest new segments of each process, so that a batch of a backlog is bounded and covers a short time.
 * The one after them and the last come along with empty ranges, to tell how requests ended. */
static catalog choose_ranges(follower *spool, state *known, loss *aged)
{
	catalog ranges = {0};
	const catalog_segment *all = spool->catalog.segments.items;
	size_t count = spool->catalog.segments.count, chosen = 0;
	bool previous_chosen = false;
	for (size_t i = 0; i < count; i++) {
		catalog_segment range = all[i];
		range.from = fresh_from(spool, known, &all[i], aged);
		bool is_last = i + 1 == count || memcmp(all[i + 1].process_id, range.process_id, SONDE_ID_SIZE) != 0;
		bool is_chosen = scan_has_range(&range) && chosen < SEGMENTS_A_PROCESS;
		if (!is_chosen) {
			spool->behind |= scan_has_range(&range);
			range.from = range.to = 0;
		}
		if (is_chosen || previous_chosen || (is_last && chosen)) {
			ARRAY_PUSH(ranges.segments, range);
		}
		chosen = is_last ? 0 : chosen + is_chosen;
		previous_chosen = is_chosen && !is_last;
	}
	return ranges;
}

static void report_losses(follower *spool, batch_losses losses, loss aged)
{
	units_text limit = units_duration(spool->config->max_age);
	if (aged.files) {
		message_warning("%s in %s recording%s is older than %s, so it has aged out and is not sent (see --max-age)",
			units_bytes(aged.bytes).text, units_count(aged.files).text, units_plural(aged.files), limit.text);
	}
	if (losses.aged_samples) {
		message_warning("%s sample%s older than %s aged out and will not be sent (see --max-age)",
			units_count(losses.aged_samples).text, units_plural(losses.aged_samples), limit.text);
	}
	if (losses.merged_detail && !spool->told_of_detail) {
		spool->told_of_detail = true;
		message_note("past %s samples a service and interval, the rest go without span, thread and time; "
					 "totals stay whole (see --max-detail)",
			units_count((int64_t) spool->config->max_detail).text);
	}
}

/* A process records its heap only now and then, and only if it has changed. A gauge must not drop meanwhile, so one
 * that is still recording has its last heap read again. */
static void follow_heap(state_cursor *cursor, const catalog_segment *range, bool has_heap, catalog *old_heaps)
{
	if (has_heap) {
		cursor->heap_from = (json_int_t) range->from;
		cursor->heap_to = (json_int_t) range->to;
	} else if (cursor->heap_to > 0 && !range->ended) {
		catalog_segment old = *range;
		old.from = (uint64_t) cursor->heap_from;
		old.to = old.length = (uint64_t) cursor->heap_to;
		ARRAY_PUSH(old_heaps->segments, old);
	}
}

void follow_collect(follower *spool, outbox *into)
{
	const agent_config *config = spool->config;
	state *known = &into->state;
	loss aged = {0}, evicted = {0};
	spool->behind = false;
	catalog ranges = choose_ranges(spool, known, &aged);
	known->batches += ranges.segments.count > 0;

	cardinality_renew(&spool->limits, crowding_label_values(config, known), spool->scanned);
	batch *merged = batch_new(config, &spool->limits, spool->scanned);
	batch_finding *findings = memory_alloc(ranges.segments.count, sizeof(*findings));
	batch_read(merged, &ranges, findings);
	catalog old_heaps = {0};
	for (size_t i = 0; i < ranges.segments.count; i++) {
		const catalog_segment *range = &ranges.segments.items[i];
		state_cursor *cursor = state_find_cursor(known, range->id);
		int64_t from = (int64_t) range->from, end = (int64_t) range->to;
		if (from == end) {
			spool->behind |= cursor && cursor->taken < (int64_t) range->length && !cursor->missing_since;
		} else if (findings[i].found) {
			follow_heap(cursor, range, findings[i].has_heap, &old_heaps);
			state_add_range(known, range->id, from, end);
			cursor->taken = end;
		} else {
			evicted = (loss){evicted.files + 1, evicted.bytes + end - from};
			cursor->missing_since = spool->scanned;
		}
	}
	batch_read_heaps(merged, &old_heaps);
	free(findings);
	ARRAY_FREE(old_heaps.segments);
	ARRAY_FREE(ranges.segments);

	storing_sink sink = {{store_request, &config->to.settings, &known->dates}, into};
	report_losses(spool, batch_finish(merged, &sink.sink), aged);
	report_eviction(evicted);
}

void follow_free(follower *spool)
{
	catalog_free(&spool->catalog);
	cardinality_free(&spool->limits);
}
