#include "formats/tally.h"

#include <string.h>
#include <xxhash.h>

#define DEFAULT_HZ 100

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

/* Not an intern table: every sample comes through here, and this takes half as many cache misses. */
static tally_row *row_of(tally *in, const tally_key *key)
{
	for (uint64_t hash = XXH3_64bits(key, sizeof(*key));; hash++) {
		uint64_t *place = map_at(&in->places, hash);
		if (!*place) {
			ARRAY_PUSH(in->rows, (tally_row){.key = *key});
			*place = in->rows.count;
		}
		tally_row *row = &in->rows.items[*place - 1];
		if (memcmp(&row->key, key, sizeof(*key)) == 0) {
			return row;
		}
	}
}

void tally_add(tally *to, const tally_key *key, const int64_t values[TALLY_VALUES])
{
	tally_row *row = row_of(to, key);
	for (size_t i = 0; i < TALLY_VALUES; i++) {
		if (__builtin_add_overflow(row->values[i], values[i], &row->values[i])) {
			row->values[i] = INT64_MAX;
		}
	}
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

void tally_add_sample(tally *to, tally_key key, const profile_sample *sample)
{
	const int64_t *of = sample->values;
	tally_cover(to, sample->time);
	switch (sample->kind) {
		case SAMPLE_ALLOC:
			key.kind = TALLY_ALLOC;
			tally_add(to, &key, (int64_t[TALLY_VALUES]){of[TYPE_ALLOC], of[TYPE_ALLOC_COUNT]});
			break;
		case SAMPLE_EXCEPTION:
			key.kind = TALLY_EXCEPTION;
			tally_add(to, &key, (int64_t[TALLY_VALUES]){of[TYPE_EXCEPTIONS]});
			break;
		case SAMPLE_HEAP:
			key.kind = TALLY_HEAP;
			tally_add(to, &key, (int64_t[TALLY_VALUES]){of[TYPE_HEAP], sample->blocks});
			break;
		case SAMPLE_HEAP_PEAK:
			key.kind = TALLY_HEAP_PEAK;
			tally_add(to, &key, (int64_t[TALLY_VALUES]){of[TYPE_HEAP_PEAK]});
			break;
		default:
			key.kind = TALLY_TIME;
			tally_add(to, &key, (int64_t[TALLY_VALUES]){of[TYPE_WALL], of[TYPE_CPU], !sample->filler});
			/* One long sample must not date the whole profile back: servers refuse old ones. */
			tally_cover(to, sample->time - (of[TYPE_WALL] < NS_PER_SECOND ? of[TYPE_WALL] : NS_PER_SECOND));
	}
}

uint32_t *tally_rank_stacks(const profile *p)
{
	uint32_t *ranks = memory_alloc(p->stacks.count, sizeof(uint32_t));
	uint32_t *below = memory_alloc(p->stacks.count, sizeof(uint32_t));
	/* Children come after their parents. First a rank is counted from the parent's, then from the root. */
	for (stack_id id = (stack_id) p->stacks.count - 1; id; id--) {
		uint32_t *siblings = &below[profile_stack_parent(p, id)];
		ranks[id] = *siblings + 1;
		*siblings += below[id] + 1;
	}
	for (stack_id id = 1; id < p->stacks.count; id++) {
		ranks[id] += ranks[profile_stack_parent(p, id)];
	}
	free(below);
	return ranks;
}

static int compare_rows(const void *left, const void *right)
{
	const tally_row *a = left, *b = right;
	return a->rank != b->rank ? COMPARE(a->rank, b->rank) : memcmp(&a->key, &b->key, sizeof(a->key));
}

void tally_sort(tally *of, const uint32_t *ranks)
{
	map_free(&of->places);
	for (size_t i = 0; i < of->rows.count; i++) {
		of->rows.items[i].rank = ranks[of->rows.items[i].key.stack];
	}
	ARRAY_SORT(of->rows, compare_rows);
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
	map_free(&of->places);
	intern_free(&of->spans);
}
