#include "store/rises.h"

#include "store/site.h"

#define SNAPSHOTS_MIN 2
#define WARM_UP_PARTS 5 /* the first fifth of the snapshots */
#define WORKER_BYTES_MIN (64 << 10)
#define SCRIPT_BYTES_MIN (1 << 20)
#define WEB_REQUEST_MIN (10 * NS_PER_SECOND) /* a shorter one is expected to grow, and then frees everything */
#define CONTAINER_BYTES_MIN (8 << 10)
#define CONTAINER_BLOCKS_MAX 4

/* MAP_KEY(site, built-in) */
static uint64_t key_of(const profile *p, stack_id stack)
{
	frame_id site = site_of(p, stack), leaf = p->stacks.items[stack].frame;
	return MAP_KEY(site, leaf == site ? 0 : profile_frame_at(p, leaf)->function);
}

/* By key: bytes in `self`, blocks in `total`. */
static ranking sites_of(const profile *p, const snapshot *of)
{
	ranking sites = {0};
	ARRAY_EACH (entry, of->heap) {
		ranking_row *row = ranking_at(&sites, key_of(p, entry->stack));
		row->self += entry->bytes;
		row->total += entry->blocks;
	}
	return sites;
}

/* By key: the bytes of its largest entry in `self`, and that entry's stack in `total`. */
static ranking stacks_of(const profile *p, const snapshot *of)
{
	ranking stacks = {0};
	ARRAY_EACH (entry, of->heap) {
		ranking_row *row = ranking_at(&stacks, key_of(p, entry->stack));
		*row = entry->bytes > row->self ? (ranking_row){row->key, entry->bytes, entry->stack} : *row;
	}
	return stacks;
}

static int64_t block_size(ranking_row row)
{
	return row.self / MAX(row.total, 1);
}

/* An array grows by moving to a block twice as large, whereas leaked values add blocks of the same size. */
static bool is_container(ranking_row then, ranking_row now)
{
	return block_size(now) >= CONTAINER_BYTES_MIN &&
		(then.self ? block_size(now) >= block_size(then) + block_size(then) / 2
				   : now.total <= CONTAINER_BLOCKS_MAX && !KEY_LOW(now.key));
}

static void add_sites(
	heap_rise *to, const profile *p, const snapshot *started, const snapshot *low, const snapshot *high)
{
	ranking now = sites_of(p, high), before = sites_of(p, low), stacks = stacks_of(p, high), earliest = {0};
	for (const snapshot *earlier = started; earlier < high; earlier++) {
		ranking then = sites_of(p, earlier);
		ARRAY_EACH (row, then.rows) {
			ranking_row *first = ranking_at(&earliest, row->key);
			*first = first->self ? *first : *row;
		}
		ranking_free(&then);
	}
	ARRAY_EACH (row, now.rows) {
		bool container = is_container(ranking_get(&earliest, row->key), *row);
		ARRAY_PUSH(to->sites,
			(growth_site){KEY_HIGH(row->key), KEY_LOW(row->key), row->self, row->total, container,
				(stack_id) ranking_get(&stacks, row->key).total});
	}
	ARRAY_EACH (row, before.rows) {
		ARRAY_PUSH(to->sites, (growth_site){KEY_HIGH(row->key), KEY_LOW(row->key), -row->self, -row->total, false, 0});
	}
	ranking_free(&now);
	ranking_free(&before);
	ranking_free(&stacks);
	ranking_free(&earliest);
}

/* The smallest heap of a stretch holds the least of what a request only borrows. */
static const snapshot *floor_of(const snapshot *from, const snapshot *to)
{
	const snapshot *smallest = from;
	for (; from < to; from++) {
		smallest = from->heap.used < smallest->heap.used ? from : smallest;
	}
	return smallest;
}

/* Finds two snapshots between which the heap rose steadily. A cache that has filled, or a sawtooth, has none. */
static bool find_rise(const snapshot *first, const snapshot *end, const snapshot **low, const snapshot **high)
{
	*low = first;
	*high = end - 1;
	size_t third = (size_t) (end - first) / 3;
	if (!third) {
		return true;
	}
	const snapshot *middle = floor_of(first + third, end - third), *late = floor_of(end - third, end);
	*low = floor_of(first, first + third);
	for (const snapshot *at = end - third; at + 1 < end; at++) {
		*high = at[1].heap.used < at->heap.used ? late : *high;
	}
	int64_t rise = late->heap.used - (*low)->heap.used;
	return middle->heap.used > (*low)->heap.used && late->heap.used - middle->heap.used > rise / 50;
}

static void add_heap(heap_rises *to, const profile *p, const snapshot *oldest, const snapshot *end)
{
	const snapshot *started = oldest, *low, *high;
	const profile_heap *last = &end[-1].heap;
	/* A worker's start-up and first request load its code and fill its tables. */
	while (last->requests_finished > oldest->heap.requests_finished && !started->heap.requests_finished) {
		started++;
	}
	const snapshot *first = MAX(oldest + (end - oldest) / WARM_UP_PARTS, started);
	if (end - first < SNAPSHOTS_MIN || (oldest->web_request && last->time - oldest->heap.time < WEB_REQUEST_MIN)) {
		return;
	}
	to->watched++;
	if (!find_rise(first, end, &low, &high)) {
		return;
	}
	heap_rise rise = {last->segment, last->thread, high->heap.used - low->heap.used,
		high->heap.requests_finished - low->heap.requests_finished, high->heap.time - low->heap.time, last->used,
		last->limit, .sites = {0}};
	const profile_heap *earlier = &end[-1 - (end - first) / WARM_UP_PARTS].heap;
	/* In a short run those can be two snapshots a moment apart, between which no heap grows much. */
	bool worked =
		rise.requests > 0 ? last->requests_finished - earlier->requests_finished > rise.requests / 20 : earlier != last;
	rise.level = worked && llabs(last->used - earlier->used) < rise.bytes / 50;
	if (rise.bytes >= (rise.requests > 0 ? WORKER_BYTES_MIN : SCRIPT_BYTES_MIN) && rise.duration > 0) {
		add_sites(&rise, p, started, low, high);
		ARRAY_PUSH(to->all, rise);
	}
}

static int by_heap_and_time(const void *left, const void *right)
{
	const snapshot *a = left, *b = right;
	int order = COMPARE(a->web_request, b->web_request);
	order = order ? order : COMPARE(a->heap.time, b->heap.time);
	return order ? order : COMPARE(a->number, b->number);
}

bool rises_add_thread(heap_rises *to, const profile *p, const snapshot *all, size_t count)
{
	snapshots live = {0};
	for (size_t i = 0; i < count; i++) {
		if (all[i].heap.kind == SONDE_HEAP_LIVE) {
			ARRAY_PUSH(live, all[i]);
		}
	}
	ARRAY_SORT(live, by_heap_and_time);
	size_t known = to->all.count;
	for (size_t from = 0, end = 1; end <= live.count; end++) {
		if (end == live.count || live.items[end].web_request != live.items[from].web_request) {
			add_heap(to, p, live.items + from, live.items + end);
			from = end;
		}
	}
	ARRAY_FREE(live);
	return to->all.count > known;
}

void rises_merge(heap_rises *into, heap_rises *from, const profile_ids *ids)
{
	ARRAY_EACH (rise, from->all) {
		ARRAY_EACH (site, rise->sites) {
			site->site = ids->frames[site->site];
			site->stack = ids->stacks[site->stack];
			site->builtin = ids->functions[site->builtin];
		}
	}
	into->watched += from->watched;
	ARRAY_MOVE(into->all, from->all);
}

void rises_free(heap_rises *of)
{
	ARRAY_EACH (rise, of->all) {
		ARRAY_FREE(rise->sites);
	}
	ARRAY_FREE(of->all);
}
