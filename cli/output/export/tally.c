#include "output/export/tally.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "store/sum.h"

#define DEFAULT_HZ 100
#define SORT_BUCKETS 2048

struct tally_slot {
	uint32_t hash, place; /* the row + 1, or 0 if the slot is free */
};

const tally_column tally_export_columns[TYPE_COUNT + 1] = {
	[TYPE_WALL] = {"wall", "nanoseconds", MEASURE_WALL},
	[TYPE_CPU] = {"cpu", "nanoseconds", MEASURE_CPU},
	[TYPE_WAIT] = {"wait", "nanoseconds", MEASURE_WAIT},
	[TYPE_ALLOC] = {"alloc_space", "bytes", MEASURE_ALLOC_BYTES},
	[TYPE_ALLOC_COUNT] = {"alloc_objects", "count", MEASURE_ALLOC_BLOCKS},
	[TYPE_HEAP] = {"inuse_space", "bytes", MEASURE_HEAP_BYTES},
	[TYPE_HEAP_PEAK] = {"peak_space", "bytes", MEASURE_PEAK_BYTES},
	[TYPE_EXCEPTIONS] = {"exceptions", "count", MEASURE_EXCEPTIONS},
	[TYPE_COUNT] = {"inuse_objects", "count", MEASURE_HEAP_BLOCKS},
};

bool tally_has_label(const profile *p, labels_id set, profile_label label)
{
	profile_labels labels = profile_labels_at(p, set);
	for (size_t i = 0; i < labels.count; i++) {
		if (labels.items[i].key == label.key) {
			return labels.items[i].value == label.value;
		}
	}
	return false;
}

labels_id tally_common_labels(profile *p, labels_id one, labels_id other)
{
	if (one == other) {
		return one;
	}
	ARRAY(profile_label) removed = {0};
	profile_labels labels = profile_labels_at(p, one);
	for (size_t i = 0; i < labels.count; i++) {
		if (!tally_has_label(p, other, labels.items[i])) {
			ARRAY_PUSH(removed, (profile_label){.key = labels.items[i].key});
		}
	}
	labels_id common = removed.count ? profile_add_labels(p, one, removed.items, removed.count) : one;
	ARRAY_FREE(removed);
	return common;
}

void tally_add_segment(tally *to, profile *p, const profile_segment *segment)
{
	to->meta = to->has_meta ? tally_common_labels(p, to->meta, segment->meta) : segment->meta;
	to->has_meta = true;
}

uint32_t tally_add_span(tally *to, const profile_sample *sample)
{
	if (!sample->span->has_span) {
		return 0;
	}
	tally_span span = {.own = *sample->span};
	const profile_span *root = sample->request ? &sample->request->span : sample->span;
	if (!root->has_span || memcmp(root->trace_id, span.own.trace_id, SONDE_TRACE_ID_SIZE) != 0) {
		root = sample->span;
	}
	memcpy(span.root_id, root->span_id, SONDE_SPAN_ID_SIZE);
	return intern_add(&to->spans, &span, sizeof(span)) + 1;
}

const tally_span *tally_span_of(const tally *in, const tally_row *row)
{
	return row->key.span ? in->spans.entries.items[row->key.span - 1].bytes : NULL;
}

/* The first slot from `at` on that is free or has the hash. */
static struct tally_slot *probe(const tally *in, size_t at, uint32_t hash)
{
	size_t mask = in->slot_count - 1;
	while (in->slots[at & mask].place && in->slots[at & mask].hash != hash) {
		at++;
	}
	return &in->slots[at & mask];
}

static void reserve_slots(tally *in, size_t rows)
{
	if (rows * 4 < in->slot_count * 3) {
		return;
	}
	free(in->slots);
	while (rows * 4 >= in->slot_count * 3) {
		in->slot_count = in->slot_count ? in->slot_count * 2 : 16;
	}
	in->slots = memory_alloc(in->slot_count, sizeof(*in->slots));
	for (size_t i = 0, mask = in->slot_count - 1; i < in->rows.count; i++) {
		uint32_t hash = in->rows.items[i].order;
		size_t at = hash & mask;
		while (in->slots[at].place) {
			at = (at + 1) & mask;
		}
		in->slots[at] = (struct tally_slot){hash, (uint32_t) i + 1};
	}
}

static void merge_row(tally *to, const tally_row *added)
{
	struct tally_slot *slot = probe(to, added->order, added->order);
	while (slot->place && memcmp(&to->rows.items[slot->place - 1].key, &added->key, sizeof(added->key)) != 0) {
		slot = probe(to, (size_t) (slot - to->slots) + 1, added->order);
	}
	if (!slot->place) {
		ARRAY_PUSH(to->rows, *added);
		*slot = (struct tally_slot){added->order, (uint32_t) to->rows.count};
		return;
	}
	int64_t *sums = to->rows.items[slot->place - 1].values;
	for (size_t i = 0; i < TALLY_VALUES; i++) {
		sum_add(&sums[i], added->values[i]);
	}
}

void tally_add_rows(tally *to, tally_row *rows, size_t count)
{
	reserve_slots(to, to->rows.count + count);
	for (size_t i = 0; i < count; i++) {
		rows[i].order = (uint32_t) XXH3_64bits(&rows[i].key, sizeof(rows[i].key));
		__builtin_prefetch(&to->slots[rows[i].order & (to->slot_count - 1)]);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t place = probe(to, rows[i].order, rows[i].order)->place;
		if (place) {
			__builtin_prefetch(&to->rows.items[place - 1].key);
			__builtin_prefetch(&to->rows.items[place - 1].values[TALLY_VALUES - 1]);
		}
	}
	for (size_t i = 0; i < count; i++) {
		merge_row(to, &rows[i]);
	}
}

void tally_add(tally *to, const tally_key *key, const int64_t values[TALLY_VALUES])
{
	tally_row row = {.key = *key};
	memcpy(row.values, values, sizeof(row.values));
	tally_add_rows(to, &row, 1);
}

void tally_cover(tally *to, int64_t time)
{
	if (!to->end || time < to->start) {
		to->start = time;
	}
	if (time >= to->end) {
		to->end = time < INT64_MAX ? time + 1 : time;
	}
}

tally_row tally_prepare_sample(tally *to, tally_key key, const profile_sample *sample)
{
	const int64_t *of = sample->values;
	tally_cover(to, sample->time);
	switch (sample->kind) {
		case SAMPLE_ALLOC:
			key.kind = TALLY_ALLOC;
			return (tally_row){key, .values = {of[TYPE_ALLOC], of[TYPE_ALLOC_COUNT]}};
		case SAMPLE_EXCEPTION:
			key.kind = TALLY_EXCEPTION;
			return (tally_row){key, .values = {of[TYPE_EXCEPTIONS]}};
		case SAMPLE_HEAP:
			key.kind = TALLY_HEAP;
			return (tally_row){key, .values = {of[TYPE_HEAP], sample->blocks}};
		case SAMPLE_HEAP_PEAK:
			key.kind = TALLY_HEAP_PEAK;
			return (tally_row){key, .values = {of[TYPE_HEAP_PEAK]}};
		default:
			key.kind = TALLY_TIME;
			/* One long sample must not date the whole profile back: servers refuse old ones. */
			tally_cover(to, sample->time - (of[TYPE_WALL] < NS_PER_SECOND ? of[TYPE_WALL] : NS_PER_SECOND));
			return (tally_row){key, .values = {of[TYPE_WALL], of[TYPE_CPU], !sample->filler}};
	}
}

void tally_add_sample(tally *to, tally_key key, const profile_sample *sample)
{
	tally_row row = tally_prepare_sample(to, key, sample);
	tally_add_rows(to, &row, 1);
}

static int compare_rows(const void *left, const void *right)
{
	const tally_row *a = left, *b = right;
	return a->order != b->order ? COMPARE(a->order, b->order) : memcmp(&a->key, &b->key, sizeof(a->key));
}

static void free_slots(tally *of)
{
	free(of->slots);
	of->slots = NULL;
	of->slot_count = 0;
}

/* Rows are first swapped into buckets of ranks, each small enough to be sorted within the cache. */
void tally_sort(tally *of, const uint32_t *ranks)
{
	free_slots(of);
	tally_row *rows = of->rows.items;
	uint32_t highest = 0;
	for (size_t i = 0; i < of->rows.count; i++) {
		rows[i].order = ranks[rows[i].key.stack];
		highest = rows[i].order > highest ? rows[i].order : highest;
	}
	uint32_t width = highest / SORT_BUCKETS + 1;
	size_t next[SORT_BUCKETS], ends[SORT_BUCKETS] = {0};
	for (size_t i = 0; i < of->rows.count; i++) {
		ends[rows[i].order / width]++;
	}
	for (size_t bucket = 0, start = 0; bucket < SORT_BUCKETS; start = ends[bucket++]) {
		next[bucket] = start;
		ends[bucket] += start;
	}
	for (size_t bucket = 0, start = 0; start < of->rows.count; start = ends[bucket++]) {
		while (next[bucket] < ends[bucket]) {
			tally_row *here = &rows[next[bucket]], moved = *here;
			tally_row *there = &rows[next[moved.order / width]++];
			*here = *there;
			*there = moved;
			__builtin_prefetch(there + 1);
		}
		qsort(rows + start, ends[bucket] - start, sizeof(*rows), compare_rows);
	}
}

int64_t tally_value(const tally_row *row, tally_measure measure)
{
	if (measure == MEASURE_WAIT) {
		return row->key.kind == TALLY_TIME ? row->values[0] - row->values[1] : 0;
	}
	return row->key.kind == measure / TALLY_VALUES ? row->values[measure % TALLY_VALUES] : 0;
}

int64_t tally_period(const tally *of, const profile *p)
{
	long hz = strtol(profile_string(p, profile_label_value(p, of->meta, "hz")), NULL, 10);
	return NS_PER_SECOND / (hz > 0 && hz <= SONDE_HZ_MAX ? hz : DEFAULT_HZ);
}

void tally_free(tally *of)
{
	ARRAY_FREE(of->rows);
	free_slots(of);
	intern_free(&of->spans);
}
