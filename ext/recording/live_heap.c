#include "live_heap.h"
#include "arena.h"
#include "sort.h"

#define SNAPSHOT_GAP_MIN (100 * SONDE_MS)
#define SNAPSHOT_GAP_MAX (15 * SONDE_SECOND)
/* A younger request gets its snapshot at its end, where it says what was kept and not what was in use. */
#define LONG_REQUEST SONDE_SECOND

typedef struct {
	sonde_origin origin;
	uint64_t request;
	uint64_t size;
	uint64_t serial;
} block;

/* The peak costs no copy: it is the blocks that were born before it, whether they still live or are in `freed`. */
typedef struct sonde_live_heap {
	bool watched;
	bool changed; /* since the last snapshot */
	sonde_heap_message now;
	uint64_t untracked;
	uint64_t serial;
	uint64_t sampled_requests[256]; /* by the end of their ids, the highest that has added a block */
	uint64_t segment; /* the sequence number that the rest is about */
	int64_t born, snapshot_due, peak_due;

	sonde_heap_message peak;
	uint64_t peak_serial;
	uint64_t peak_untracked;
	bool peak_pending;

	uint32_t slots_used, freed_count;
	block slots[SONDE_HEAP_SLOTS];
	block freed[SONDE_HEAP_SLOTS];
} live_heap;

typedef struct {
	uint32_t stack, endpoint; /* as the format has them */
	double bytes, blocks;
} entry;

void sonde_origin_assign(sonde_stacks *stacks, sonde_origin *holder, const sonde_origin *origin)
{
	sonde_node_assign(stacks, &holder->stack, origin->stack);
	sonde_node_assign(stacks, &holder->endpoint, origin->endpoint);
	holder->bytes = origin->bytes;
}

uint32_t sonde_origin_endpoint(sonde_segment *segment, const sonde_origin *origin)
{
	return !origin->endpoint ? 0
							 : sonde_segment_label_value(segment, sonde_text_of("endpoint"),
								   sonde_function_part(origin->endpoint->function, SONDE_PART_NAME));
}

static uint64_t *highest_sampled(live_heap *heap, uint64_t request)
{
	return &heap->sampled_requests[request % SONDE_COUNT(heap->sampled_requests)];
}

void sonde_live_heap_name_blocks(sonde_stream *stream, const sonde_known_request *request)
{
	live_heap *heap = stream->heap;
	sonde_stacks *stacks = &stream->output->stacks;
	uint64_t id = request->message.stamp.request;

	if (!heap || !heap->slots_used || *highest_sampled(heap, id) < id) {
		return;
	}
	sonde_node *name = sonde_node_named(stacks, NULL, SONDE_FUNCTION_MARKER, sonde_buffer_text(&request->endpoint));
	for (block *b = heap->slots; b < heap->slots + heap->slots_used; b++) {
		if (b->origin.stack && b->request == id) {
			sonde_node_assign(stacks, &b->origin.endpoint, name);
		}
	}
	sonde_node_assign(stacks, &name, NULL);
}

void sonde_live_heap_origins(sonde_stream *stream, sonde_origin *origins)
{
	for (uint32_t slot = 0; slot < stream->request_slots_used; slot++) {
		if (stream->requests[slot]) {
			sonde_live_heap_name_blocks(stream, stream->requests[slot]);
		}
	}
	for (uint32_t slot = 0; stream->heap && slot < stream->heap->slots_used; slot++) {
		sonde_origin_assign(&stream->output->stacks, &origins[slot], &stream->heap->slots[slot].origin);
	}
}

static int by_stack(const void *a, const void *b)
{
	const entry *left = a, *right = b;
	uint64_t first = (uint64_t) left->stack << 32 | left->endpoint,
			 second = (uint64_t) right->stack << 32 | right->endpoint;
	return (first > second) - (first < second);
}

/* A peak or a death is its request's, whoever allocated the blocks. */
static size_t collect(sonde_stream *stream, entry *entries, const block *blocks, uint32_t count, sonde_heap_kind kind)
{
	sonde_segment *segment = &stream->output->segment;
	uint64_t last_serial = kind == SONDE_HEAP_PEAK ? stream->heap->peak_serial : UINT64_MAX;
	size_t found = 0;

	for (const block *b = blocks; b < blocks + count; b++) {
		if (b->origin.stack && b->serial <= last_serial) {
			bool foreign = kind == SONDE_HEAP_LIVE && b->request != stream->heap->now.stamp.request;
			uint32_t stack = sonde_segment_stack(segment, b->origin.stack);
			uint32_t endpoint = foreign ? 1 + sonde_origin_endpoint(segment, &b->origin) : 0;
			entries[found++] = (entry){stack, endpoint, b->origin.bytes, b->origin.bytes / (double) b->size};
		}
	}
	return found;
}

static void write_snapshot(sonde_stream *stream, sonde_heap_kind kind)
{
	live_heap *heap = stream->heap;
	sonde_segment *segment = &stream->output->segment;
	bool peak = kind == SONDE_HEAP_PEAK;
	const sonde_heap_message *at = peak ? &heap->peak : &heap->now;
	uint64_t untracked = SONDE_MIN(peak ? heap->peak_untracked : heap->untracked, at->used);
	entry entries[2 * SONDE_HEAP_SLOTS + 1];

	size_t count = collect(stream, entries, heap->slots, heap->slots_used, kind);
	count += collect(stream, entries + count, heap->freed, peak ? heap->freed_count : 0, kind);
	if (untracked) {
		entries[count++] = (entry){sonde_segment_stack(segment, stream->output->untracked), 0, (double) untracked, 0};
	}
	sonde_sort(entries, count, sizeof(*entries), by_stack);

	size_t distinct = 0;
	bool has_endpoints = false;
	for (size_t i = 0; i < count; i++) {
		has_endpoints |= entries[i].endpoint != 0;
		if (distinct > 0 && by_stack(&entries[distinct - 1], &entries[i]) == 0) {
			entries[distinct - 1].bytes += entries[i].bytes;
			entries[distinct - 1].blocks += entries[i].blocks;
		} else {
			entries[distinct++] = entries[i];
		}
	}
	SONDE_NUMBERS(&segment->body, kind, stream->feed->tid, at->stamp.request,
		sonde_segment_time(segment, at->stamp.time), at->used, at->limit, stream->requests_finished, distinct);
	for (size_t i = 0; i < distinct; i++) {
		uint64_t blocks = sonde_random_round(&stream->output->random, entries[i].blocks);
		SONDE_NUMBERS(&segment->body, entries[i].stack, entries[i].bytes, blocks);
	}
	for (size_t i = 0; has_endpoints && i < distinct; i++) {
		sonde_buffer_number(&segment->body, entries[i].endpoint);
	}
	sonde_segment_record(segment, SONDE_RECORD_HEAP);
}

/* Snapshots start close together, so that a short run shows growth too. */
static int64_t next_due(const live_heap *heap, int64_t time)
{
	return time + SONDE_MIN(SONDE_MAX((time - heap->born) / 8, SNAPSHOT_GAP_MIN), SNAPSHOT_GAP_MAX);
}

static void take_snapshot(sonde_stream *stream)
{
	write_snapshot(stream, SONDE_HEAP_LIVE);
	stream->heap->changed = false;
	stream->heap->snapshot_due = next_due(stream->heap, stream->heap->now.stamp.time);
}

static void drop_peak(sonde_stream *stream)
{
	live_heap *heap = stream->heap;
	while (heap->freed_count > 0) {
		sonde_origin_assign(&stream->output->stacks, &heap->freed[--heap->freed_count].origin, &(sonde_origin){0});
	}
	heap->peak_pending = false;
}

static void observe(sonde_stream *stream, sonde_stamp stamp, uint64_t used)
{
	live_heap *heap = stream->heap;

	/* Every segment gets a snapshot and a peak of its own. */
	if (heap->segment != stream->output->segment.header.sequence) {
		heap->segment = stream->output->segment.header.sequence;
		heap->snapshot_due = heap->peak_due = 0;
		heap->peak.used = heap->peak_pending ? heap->peak.used : 0;
	}
	heap->now.stamp = stamp;
	heap->now.used = used;
	if (used > heap->peak.used) {
		drop_peak(stream);
		heap->peak = heap->now;
		heap->peak_serial = heap->serial;
		heap->peak_untracked = heap->untracked;
		heap->peak_pending = true;
	}
}

void sonde_live_heap_mark(sonde_stream *stream, sonde_heap_mark mark, const sonde_heap_message *message)
{
	if (!stream->heap) {
		if (!(stream->heap = sonde_arena_allocate(sizeof(live_heap)))) {
			return;
		}
		stream->heap->born = message->stamp.time;
	}
	live_heap *heap = stream->heap;

	if (mark == SONDE_MARK_BEGIN || !heap->watched) {
		heap->watched = heap->changed = mark == SONDE_MARK_BEGIN;
		heap->untracked = message->used;
	}
	heap->now.limit = message->limit;
	observe(stream, message->stamp, message->used);

	if (mark == SONDE_MARK_LIMIT) {
		write_snapshot(stream, SONDE_HEAP_LIMIT);
	} else if (mark == SONDE_MARK_NOW || (mark == SONDE_MARK_IF_DUE && message->stamp.time >= heap->snapshot_due)) {
		take_snapshot(stream);
	}
}

void sonde_live_heap_add(sonde_stream *stream, uint32_t slot, const sonde_alloc_message *alloc, sonde_node *stack)
{
	live_heap *heap = stream->heap;

	if (!heap || !heap->watched) {
		return;
	}
	if (slot != SONDE_NO_HEAP_SLOT) {
		while (heap->slots_used <= slot) {
			heap->slots[heap->slots_used++].origin = (sonde_origin){0};
		}
		block *b = &heap->slots[slot];
		sonde_origin_assign(&stream->output->stacks, &b->origin, &(sonde_origin){stack, .bytes = alloc->live_bytes});
		b->request = alloc->stamp.request;
		*highest_sampled(heap, b->request) = SONDE_MAX(*highest_sampled(heap, b->request), b->request);
		b->size = SONDE_MAX(alloc->size, 1);
		b->serial = ++heap->serial;
		heap->changed = true;
	}
	observe(stream, alloc->stamp, alloc->used);
}

void sonde_live_heap_forget_block(sonde_stream *stream, uint32_t slot)
{
	if (stream->heap && slot < stream->heap->slots_used) {
		sonde_origin_assign(&stream->output->stacks, &stream->heap->slots[slot].origin, &(sonde_origin){0});
	}
}

void sonde_live_heap_free_block(sonde_stream *stream, uint32_t slot, uint64_t used)
{
	live_heap *heap = stream->heap;

	if (!heap || slot >= heap->slots_used || !heap->slots[slot].origin.stack) {
		return;
	}
	block *b = &heap->slots[slot];
	if (heap->peak_pending && b->serial <= heap->peak_serial) {
		heap->freed[heap->freed_count++] = *b;
		b->origin = (sonde_origin){0};
	}
	sonde_live_heap_forget_block(stream, slot);
	heap->now.used = used;
	heap->changed = true;
}

void sonde_live_heap_thin(sonde_stream *stream, double least_weight)
{
	for (uint32_t slot = 0; stream->heap && slot < stream->heap->slots_used; slot++) {
		block *b = &stream->heap->slots[slot];
		if (b->origin.stack) {
			b->origin.bytes = SONDE_MAX(b->origin.bytes, least_weight);
		}
	}
}

void sonde_live_heap_end(sonde_stream *stream)
{
	live_heap *heap = stream->heap;

	if (heap) {
		for (uint32_t slot = 0; slot < heap->slots_used; slot++) {
			sonde_live_heap_free_block(stream, slot, 0);
		}
		heap->slots_used = 0;
		heap->watched = false;
	}
}

void sonde_live_heap_settle(sonde_stream *stream, sonde_drain how)
{
	live_heap *heap = stream->heap;
	int64_t now = sonde_now();

	if (!heap) {
		return;
	}
	if (heap->watched && now - stream->request.stamp.time >= LONG_REQUEST) {
		bool in_this_segment = heap->segment == stream->output->segment.header.sequence;
		bool idle = stream->request.flags & SONDE_REQUEST_FINISHED;
		if (!in_this_segment ||
			(heap->changed && (now >= heap->snapshot_due || (idle && how != SONDE_DRAIN_ROUTINE)))) {
			observe(stream, (sonde_stamp){now, idle ? 0 : stream->request.stamp.request}, heap->now.used);
			take_snapshot(stream);
		}
	}
	if (heap->peak_pending && (how != SONDE_DRAIN_ROUTINE || now >= heap->peak_due)) {
		write_snapshot(stream, SONDE_HEAP_PEAK);
		drop_peak(stream);
		heap->peak_due = next_due(heap, now);
	}
}

void sonde_live_heap_free(sonde_stream *stream)
{
	if (stream->heap) {
		sonde_live_heap_end(stream);
		drop_peak(stream);
		sonde_arena_free(stream->heap);
	}
}
