#include "analysis/growth.h"

#include "analysis/site.h"

#define SNAPSHOTS_MIN 2
#define WARM_UP_PARTS 5 /* the first fifth of the snapshots */
#define WORKER_BYTES_MIN (64 << 10)
#define SCRIPT_BYTES_MIN (1 << 20)
#define WEB_REQUEST_MIN (10 * NS_PER_SECOND) /* a shorter one is expected to grow, and then frees everything */
#define CONTAINER_BYTES_MIN (8 << 10)
#define CONTAINER_BLOCKS_MAX 4

typedef struct growth_snapshot {
	uint64_t thread;
	uint64_t web_request; /* its heap ends with it, so only its own snapshots compare; else 0 */
	int64_t time, used, limit, requests;
	ranking sites; /* by MAP_KEY(site, built-in): bytes in `self`, blocks in `total` */
} snapshot;

void growth_add_heap(growth *to, const profile *p, const profile_heap *heap)
{
	if (heap->kind != SONDE_HEAP_LIVE) {
		return;
	}
	snapshot added = {
		.thread = heap->thread,
		.web_request = heap->request && heap->request->kind != SONDE_REQUEST_WEB ? 0 : heap->request_id,
		.time = heap->time,
		.used = heap->used,
		.limit = heap->limit,
		.requests = heap->requests_finished,
	};
	for (const profile_heap_entry *entry = heap->entries; entry < heap->entries + heap->count; entry++) {
		frame_id site = site_of(p, entry->stack), leaf = p->stacks.items[entry->stack].frame;
		ranking_row *row =
			ranking_at(&added.sites, MAP_KEY(site, leaf == site ? 0 : profile_frame_at(p, leaf)->function));
		row->self += entry->bytes;
		row->total += entry->blocks;
	}
	ARRAY_PUSH(to->snapshots, added);
}

static int by_heap_and_time(const void *left, const void *right)
{
	const snapshot *a = left, *b = right;
	int order = a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->web_request, b->web_request);
	return order ? order : COMPARE(a->time, b->time);
}

/* The smallest heap of a stretch holds the least of what a request only borrows. */
static const snapshot *floor_of(const snapshot *from, const snapshot *to)
{
	const snapshot *smallest = from;
	for (; from < to; from++) {
		smallest = from->used < smallest->used ? from : smallest;
	}
	return smallest;
}

static int64_t block_size(ranking_row row)
{
	return row.self / (row.total > 0 ? row.total : 1);
}

/* An array grows by moving to a block twice as large, whereas leaked values add blocks of the same size. */
static bool is_container(const snapshot *first, const snapshot *last, ranking_row now)
{
	if (block_size(now) < CONTAINER_BYTES_MIN) {
		return false;
	}
	for (const snapshot *earlier = first; earlier < last; earlier++) {
		ranking_row then = ranking_get(&earlier->sites, now.key);
		if (then.self) {
			return block_size(now) >= block_size(then) + block_size(then) / 2;
		}
	}
	return now.total <= CONTAINER_BLOCKS_MAX && !KEY_LOW(now.key);
}

static growth_site *site_at(growth_trend *trend, uint64_t key)
{
	uint64_t *place = map_at(&trend->index, key);
	if (!*place) {
		ARRAY_PUSH(trend->sites, (growth_site){.site = KEY_HIGH(key), .builtin = KEY_LOW(key)});
		*place = trend->sites.count;
	}
	return &trend->sites.items[*place - 1];
}

static void add_sites(growth_trend *trend, const snapshot *from, int sign)
{
	for (size_t i = 0; i < from->sites.rows.count; i++) {
		const ranking_row *row = &from->sites.rows.items[i];
		growth_site *site = site_at(trend, row->key);
		site->bytes += sign * row->self;
		site->blocks += sign * row->total;
	}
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
		*high = at[1].used < at->used ? late : *high;
	}
	int64_t rise = late->used - (*low)->used;
	return middle->used > (*low)->used && late->used - middle->used > rise / 50;
}

static void judge_heap(growth *to, const snapshot *oldest, const snapshot *end)
{
	const snapshot *started = oldest, *last = end - 1, *low, *high;
	/* A worker's start-up and first request load its code and fill its tables. */
	while (last->requests > oldest->requests && !started->requests) {
		started++;
	}
	const snapshot *warm = oldest + (end - oldest) / WARM_UP_PARTS, *first = warm > started ? warm : started;
	if (end - first < SNAPSHOTS_MIN || (last->web_request && last->time - oldest->time < WEB_REQUEST_MIN)) {
		return;
	}
	to->watched++;
	if (!find_rise(first, end, &low, &high)) {
		return;
	}
	bool worker = high->requests > low->requests;
	if (high->used - low->used < (worker ? WORKER_BYTES_MIN : SCRIPT_BYTES_MIN) || high->time <= low->time) {
		return;
	}
	growth_trend *trend = worker ? &to->per_request : &to->per_second;
	trend->heaps++;
	trend->bytes += high->used - low->used;
	trend->requests += high->requests - low->requests;
	trend->duration += high->time - low->time;
	if (last->used > trend->used) {
		trend->used = last->used;
		trend->limit = last->limit;
	}
	add_sites(trend, high, 1);
	add_sites(trend, low, -1);
	for (size_t i = 0; i < high->sites.rows.count; i++) {
		ranking_row row = high->sites.rows.items[i];
		site_at(trend, row.key)->container |= is_container(started, high, row);
	}
}

void growth_end_process(growth *to)
{
	ARRAY_SORT(to->snapshots, by_heap_and_time);
	snapshot *all = to->snapshots.items;
	size_t count = to->snapshots.count;
	for (size_t from = 0, end = 1; end <= count; end++) {
		if (end == count || all[end].thread != all[from].thread || all[end].web_request != all[from].web_request) {
			judge_heap(to, all + from, all + end);
			from = end;
		}
	}
	for (size_t i = 0; i < count; i++) {
		ranking_free(&all[i].sites);
	}
	ARRAY_FREE(to->snapshots);
}

static int largest_first(const void *left, const void *right)
{
	const growth_site *a = left, *b = right;
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->site, b->site);
}

static void finish_trend(growth_trend *trend)
{
	size_t kept = 0;
	for (size_t i = 0; i < trend->sites.count; i++) {
		growth_site site = trend->sites.items[i];
		/* An array that did not have to move meanwhile is still the best clue to who keeps the rest. */
		if (site.bytes > 0 || (site.container && site.bytes == 0)) {
			trend->sites.items[kept++] = site;
		}
	}
	trend->sites.count = kept;
	ARRAY_SORT(trend->sites, largest_first);
	map_free(&trend->index);
}

void growth_finish(growth *to)
{
	finish_trend(&to->per_request);
	finish_trend(&to->per_second);
}

void growth_free(growth *of)
{
	ARRAY_FREE(of->per_request.sites);
	ARRAY_FREE(of->per_second.sites);
}
