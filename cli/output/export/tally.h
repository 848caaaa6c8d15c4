/* Samples added up by stack, labels and span: the rows of a pprof or OTLP profile. A zeroed tally is empty. */
#ifndef SONDE_EXPORT_TALLY_H
#define SONDE_EXPORT_TALLY_H

#include "store/visitor.h"

#define TALLY_VALUES 3

typedef enum {
	TALLY_TIME,
	TALLY_ALLOC,
	TALLY_EXCEPTION,
	TALLY_HEAP,
	TALLY_HEAP_PEAK,
	TALLY_EVENT,
} tally_kind;

/* A measure is a kind of row and a place in its values. */
typedef enum {
	MEASURE_WALL = TALLY_TIME * TALLY_VALUES,
	MEASURE_CPU,
	MEASURE_SAMPLES,
	MEASURE_ALLOC_BYTES = TALLY_ALLOC * TALLY_VALUES,
	MEASURE_ALLOC_BLOCKS,
	MEASURE_EXCEPTIONS = TALLY_EXCEPTION * TALLY_VALUES,
	MEASURE_HEAP_BYTES = TALLY_HEAP * TALLY_VALUES,
	MEASURE_HEAP_BLOCKS,
	MEASURE_PEAK_BYTES = TALLY_HEAP_PEAK * TALLY_VALUES,
	MEASURE_EVENT_TIME = TALLY_EVENT * TALLY_VALUES,
	MEASURE_EVENT_COUNT,
	MEASURE_EVENT_VALUE,
	MEASURE_WAIT, /* wall less CPU */
} tally_measure;

/* A sample type, as a format names it. */
typedef struct {
	const char *name, *unit;
	tally_measure measure;
} tally_column;

typedef struct {
	profile_span own;
	uint8_t root_id[SONDE_SPAN_ID_SIZE]; /* the span of the whole request */
} tally_span;

/* Has no padding. */
typedef struct {
	tally_kind kind;
	stack_id stack;
	labels_id labels;
	uint32_t span; /* from tally_add_span, or 0 */
	uint64_t thread; /* 0 where threads are merged */
	int64_t time; /* 0 where times are merged */
} tally_key;

typedef struct {
	tally_key key;
	int64_t values[TALLY_VALUES];
	uint32_t order; /* private: its key's hash while adding, and its stack's rank while sorting */
} tally_row;

typedef struct {
	ARRAY(tally_row) rows;
	int64_t start, end;
	labels_id labels; /* of the service */
	labels_id meta; /* what all its segments agree on */
	bool has_meta;
	struct tally_slot *slots; /* private: finds a key's row */
	size_t slot_count;
	intern_table spans;
} tally;

/* The sample types of exported files, by profile_type, and after them the live blocks. */
extern const tally_column tally_export_columns[TYPE_COUNT + 1];

void tally_add_segment(tally *to, profile *p, const profile_segment *segment);
/* 0 if the sample is in no span. */
uint32_t tally_add_span(tally *to, const profile_sample *sample);
/* Sets the key's kind, and covers the sample's time. */
void tally_add_sample(tally *to, tally_key key, const profile_sample *sample);
/* The same in two steps. A large tally takes rows much faster in batches, whose cache misses overlap. */
tally_row tally_prepare_sample(tally *to, tally_key key, const profile_sample *sample);
void tally_add_rows(tally *to, tally_row *rows, size_t count);
void tally_add(tally *to, const tally_key *key, const int64_t values[TALLY_VALUES]);
void tally_cover(tally *to, int64_t time);
/* Puts like stacks together, so that they encode quickly, compress well and share symbols. Nothing may be added
 * afterwards. The ranks are from profile_rank_stacks. */
void tally_sort(tally *of, const uint32_t *ranks);
void tally_free(tally *of);

int64_t tally_value(const tally_row *row, tally_measure measure);
/* NULL if the row has none. */
const tally_span *tally_span_of(const tally *in, const tally_row *row);
/* The nanoseconds between time samples. */
int64_t tally_period(const tally *of, const profile *p);

/* The labels that have the same value in both sets. */
labels_id tally_common_labels(profile *p, labels_id one, labels_id other);
bool tally_has_label(const profile *p, labels_id set, profile_label label);

#endif
