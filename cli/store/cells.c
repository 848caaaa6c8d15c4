#include "store/cells.h"

#include <string.h>

#include "util/parallel.h"

#define SORT_BUCKETS 2048
#define BUCKET_SORT_MIN (4 * SORT_BUCKETS)
/* With fewer cells, threads would cost more than they save. */
#define PARALLEL_SORT_MIN 200000

static uint32_t hash_of(const cell_key *key)
{
	uint64_t halves[2];
	memcpy(halves, key, sizeof(halves));
	return (uint32_t) map_mix(map_mix(halves[0]) + halves[1]);
}

static bool same_key(const cell *a, const cell *b)
{
	return memcmp(&a->key, &b->key, sizeof(a->key)) == 0;
}

static void add_values(cell *to, const cell *added)
{
	sum_add(&to->values[0], added->values[0]);
	sum_add(&to->values[1], added->values[1]);
}

/* The first slot from `at` on that is free or may be the key's. */
static uint32_t *probe(const cells *in, size_t at, uint32_t hash)
{
	size_t mask = in->slot_count - 1;
	while (in->slots[at & mask] && (in->slots[at & mask] ^ hash) > mask) {
		at++;
	}
	return &in->slots[at & mask];
}

static cell *cell_in(const cells *in, uint32_t slot)
{
	return &in->items[in->count - in->indexed + (slot & (in->slot_count - 1)) - 1];
}

/* Leaves room for a queue of new cells. */
static void reserve_slots(cells *in)
{
	if ((in->indexed + CELLS_QUEUE_SIZE) * 4 < in->slot_count * 3) {
		return;
	}
	free(in->slots);
	in->slot_count = MAX(in->slot_count, CELLS_QUEUE_SIZE) * 2;
	in->slots = memory_alloc_slots(in->slot_count, sizeof(*in->slots));
	for (uint32_t place = 1, mask = (uint32_t) in->slot_count - 1; place <= in->indexed; place++) {
		uint32_t hash = hash_of(&cell_in(in, place)->key), at = hash;
		while (in->slots[at & mask]) {
			at++;
		}
		in->slots[at & mask] = (hash & ~mask) | place;
	}
}

static bool add_hashed(cells *to, const cell *added, uint32_t hash)
{
	uint32_t *slot = probe(to, hash, hash);
	while (*slot && !same_key(cell_in(to, *slot), added)) {
		slot = probe(to, (size_t) (slot - to->slots) + 1, hash);
	}
	if (*slot) {
		add_values(cell_in(to, *slot), added);
		return false;
	}
	ARRAY_PUSH(*to, *added);
	*slot = (uint32_t) ((hash & ~(to->slot_count - 1)) | ++to->indexed);
	return true;
}

bool cells_add(cells *to, cell added)
{
	reserve_slots(to);
	return add_hashed(to, &added, hash_of(&added.key));
}

static void empty_queue(cells *of)
{
	uint32_t hashes[CELLS_QUEUE_SIZE];
	size_t count = of->queued;
	reserve_slots(of);
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_of(&of->queue[i].key);
		__builtin_prefetch(&of->slots[hashes[i] & (of->slot_count - 1)]);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t slot = *probe(of, hashes[i], hashes[i]);
		if (slot) {
			__builtin_prefetch(&cell_in(of, slot)->key);
			__builtin_prefetch(&cell_in(of, slot)->values[1]);
		}
	}
	for (size_t i = 0; i < count; i++) {
		add_hashed(of, &of->queue[i], hashes[i]);
	}
	of->queued = 0;
}

void cells_queue(cells *to, cell_key key, int64_t first, int64_t second)
{
	uint8_t *last = &to->last_queued[key.kind];
	if (*last < to->queued && memcmp(&to->queue[*last].key, &key, sizeof(key)) == 0) {
		add_values(&to->queue[*last], &(cell){key, {first, second}});
		return;
	}
	*last = to->queued;
	to->queue[to->queued++] = (cell){key, {first, second}};
	if (to->queued == CELLS_QUEUE_SIZE) {
		empty_queue(to);
	}
}

void cells_finish(cells *of)
{
	empty_queue(of);
	free(of->slots);
	of->slots = NULL;
	of->slot_count = of->indexed = 0;
}

void cells_merge(cells *into, cells *from, const profile_ids *ids)
{
	uint32_t *details = memory_alloc(from->details.entries.count + 1, sizeof(*details));
	for (uint32_t id = 1; id <= from->details.entries.count; id++) {
		cell_detail detail;
		memcpy(&detail, cells_detail(from, id), sizeof(detail));
		detail.meta = ids->labels[detail.meta];
		detail.service = ids->labels[detail.service];
		detail.operation = ids->operations[detail.operation];
		details[id] = cells_add_detail(into, &detail);
	}
	ARRAY_EACH (moved, *from) {
		moved->key.stack = ids->stacks[moved->key.stack];
		moved->key.labels = ids->labels[moved->key.labels];
		moved->key.detail = details[moved->key.detail];
	}
	ARRAY_MOVE(*into, *from);
	free(details);
	cells_free(from);
}

void cells_free(cells *of)
{
	ARRAY_FREE(*of);
	free(of->slots);
	intern_free(&of->details);
	*of = (cells){0};
}

static const cell_detail no_detail;

uint32_t cells_add_detail(cells *to, const cell_detail *detail)
{
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): padding is zeroed */
	return memcmp(detail, &no_detail, sizeof(*detail)) != 0 ? intern_add(&to->details, detail, sizeof(*detail)) + 1 : 0;
}

const cell_detail *cells_detail(const cells *of, uint32_t id)
{
	return id ? of->details.entries.items[id - 1].bytes : &no_detail;
}

void cell_detail_set_span(cell_detail *of, const profile_sample *sample)
{
	if (sample->span->has_span) {
		const profile_span *root = sample->request ? &sample->request->span : sample->span;
		bool related = root->has_span && memcmp(root->trace_id, sample->span->trace_id, SONDE_TRACE_ID_SIZE) == 0;
		of->span = *sample->span;
		memcpy(of->root_id, (related ? root : sample->span)->span_id, SONDE_SPAN_ID_SIZE);
	}
}

int cells_compare(const void *left, const void *right)
{
	const cell_key *a = left, *b = right;
	int order = COMPARE(MAP_KEY(a->stack, a->labels), MAP_KEY(b->stack, b->labels));
	order = order ? order : COMPARE(MAP_KEY(a->detail, a->step), MAP_KEY(b->detail, b->step));
	return order ? order : COMPARE(a->kind, b->kind);
}

typedef struct {
	cell *items;
	size_t starts[SORT_BUCKETS + 1];
} buckets;

static void sort_bucket(void *context, size_t index)
{
	const buckets *all = context;
	qsort(all->items + all->starts[index], all->starts[index + 1] - all->starts[index], sizeof(cell), cells_compare);
}

/* Cells are first swapped into buckets of stacks, each small enough to be sorted within the cache. */
static void sort_in_buckets(cells *of, size_t stacks)
{
	buckets all = {of->items, {0}};
	uint32_t width = (uint32_t) (stacks / SORT_BUCKETS + 1);
	size_t next[SORT_BUCKETS];
	ARRAY_EACH (each, *of) {
		all.starts[each->key.stack / width + 1]++;
	}
	for (size_t bucket = 0; bucket < SORT_BUCKETS; bucket++) {
		next[bucket] = all.starts[bucket];
		all.starts[bucket + 1] += all.starts[bucket];
	}
	for (size_t bucket = 0; bucket < SORT_BUCKETS; bucket++) {
		while (next[bucket] < all.starts[bucket + 1]) {
			cell *here = &of->items[next[bucket]], moved = *here;
			cell *there = &of->items[next[moved.key.stack / width]++];
			*here = *there;
			*there = moved;
			__builtin_prefetch(there + 2);
		}
	}
	if (of->count >= PARALLEL_SORT_MIN) {
		parallel_for(SORT_BUCKETS, sort_bucket, &all);
		return;
	}
	for (size_t bucket = 0; bucket < SORT_BUCKETS; bucket++) {
		sort_bucket(&all, bucket);
	}
}

void cells_sort(cells *of, const profile_order *order)
{
	cells_finish(of);
	ARRAY_EACH (each, *of) {
		each->key.stack = order->ranks[each->key.stack];
	}
	if (of->count >= BUCKET_SORT_MIN) {
		sort_in_buckets(of, order->count);
	} else {
		ARRAY_SORT(*of, cells_compare);
	}
	size_t kept = 0;
	ARRAY_EACH (each, *of) {
		each->key.stack = order->stacks[each->key.stack];
		if (kept && same_key(&of->items[kept - 1], each)) {
			add_values(&of->items[kept - 1], each);
		} else {
			of->items[kept++] = *each;
		}
	}
	of->count = kept;
}

size_t cells_row(const cells *of, size_t at, cell_row *row)
{
	*row = (cell_row){.key = of->items[at].key};
	for (; at < of->count && memcmp(&of->items[at].key, &row->key, offsetof(cell_key, kind)) == 0; at++) {
		memcpy(row->values[of->items[at].key.kind], of->items[at].values, sizeof(row->values[0]));
	}
	return at;
}
