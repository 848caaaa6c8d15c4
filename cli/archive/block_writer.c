#include "archive/block_writer.h"

#include <endian.h>
#include <math.h>

#include "archive/encoder.h"
#include "archive/thinning.h"

/* From the finest on. Fewer groups cost a comparison less than fewer stacks do, and it needs few where it has many
 * blocks. */
static const struct {
	size_t cells;
	unsigned groups;
} grades[HISTORY_GRADES] = {{30000, 2}, {8000, 2}, {1200, 1}};

typedef struct {
	encoder e;
	const tally *sums;
	const block_cells *cells;
	numbering label_sets;
} writer;

static uint64_t local_labels(writer *w, labels_id id)
{
	uint64_t local = numbering_get(&w->label_sets, id);
	if (local || !id) {
		return local;
	}
	buffer body = {0};
	profile_labels pairs = profile_labels_at(w->e.p, id);
	ARRAY_EACH (pair, pairs) {
		ENCODE(&body, encoder_string(&w->e, pair->key));
		ENCODE(&body, encoder_string(&w->e, pair->value));
	}
	encoder_record(&w->e, SECTION_OTHERS, BLOCK_RECORD_LABELS, &body);
	return numbering_add(&w->label_sets, id);
}

static int ascending(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *) left, *(const uint32_t *) right);
}

/* In the order of the call tree, so that the stacks of a stratum's cells only rise. */
static void define_stacks(writer *w, const profile_order *order)
{
	ARRAY(uint32_t) ranks = {0};
	ARRAY_EACH (each, w->cells->cells) {
		ARRAY_PUSH(ranks, order->ranks[each->stack]);
	}
	ARRAY_SORT(ranks, ascending);
	ARRAY_EACH (rank, ranks) {
		encoder_stack(&w->e, order->stacks[*rank]);
	}
	ARRAY_FREE(ranks);
}

static void write_source(writer *w, const tally_source *source, buffer *to)
{
	buffer body = {0};
	ENCODE(&body, local_labels(w, source->meta));
	ENCODE(&body, local_labels(w, source->labels), (uint64_t) source->times.first, (uint64_t) source->times.last,
		(uint64_t) source->span.first, (uint64_t) source->span.last);
	ARRAY_EACH (member, source->members.rows) {
		buffer_add(&body, &(uint64_t){htole64(member->key)}, sizeof(uint64_t));
	}
	encoder_append(to, BLOCK_RECORD_SOURCE, &body);
	ARRAY_EACH (counter, source->counters.rows) {
		ENCODE(&body, encoder_string(&w->e, (string_id) counter->key), encoder_amount(counter->self));
		encoder_append(to, SONDE_RECORD_COUNTER, &body);
	}
}

/* As ratios, which hold for any of the stratum's cells, however they are thinned or filtered. */
static void write_weights(const time_weights *of, buffer *to)
{
	if (of->observed) {
		buffer body = {0};
		__int128 part = ((__int128) of->observed * PROFILE_PARTS + of->total - 1) / of->total;
		ENCODE(&body, (uint64_t) part, encoder_amount((int64_t) MIN(of->squares / of->observed, INT64_MAX)));
		encoder_append(to, BLOCK_RECORD_WEIGHTS, &body);
	}
}

/* Returns the cell after the stratum's. */
static const block_cell *write_stratum(writer *w, const block_cell *first, buffer *by_source)
{
	const block_cell *end = first, *all_end = w->cells->cells.items + w->cells->cells.count;
	const tally_stratum *stratum = &w->sums->strata.items[first->stratum];
	const stratum_key *key = &stratum->key;
	double total = 0;
	for (; end < all_end && end->stratum == first->stratum; end++) {
		total += (double) end->columns[COLUMN_FIRST];
	}
	buffer body = {0};
	ENCODE(&body, local_labels(w, key->labels), key->kind, key->request_kind);
	ENCODE(&body, encoder_string(&w->e, key->endpoint), encoder_amount(stratum->most),
		encoder_amount(llround(ceil(fmin(stratum->variance / fmax(total, 1), total)))));
	uint64_t before = 0;
	for (const block_cell *each = first; each < end; each++) {
		uint64_t stack = encoder_stack(&w->e, each->stack);
		ENCODE(&body, stack - before, each->group, encoder_operation(&w->e, each->operation));
		before = stack;
		for (unsigned column = 0; column < history_columns(key->kind); column++) {
			ENCODE(&body,
				(history_is_duration(key->kind, column) ? encoder_duration : encoder_amount)(each->columns[column]));
		}
	}
	write_weights(&stratum->weights, &by_source[key->source]);
	encoder_append(&by_source[key->source], BLOCK_RECORD_CELLS, &body);
	return end;
}

static void write_batches(writer *w, buffer *by_source)
{
	const cell *bucket = w->sums->histograms.items, *end = bucket + w->sums->histograms.count;
	for (uint32_t id = 0; id < w->sums->batches.count; id++) {
		const tally_batch *batch = &w->sums->batches.items[id];
		const profile_batch *sums = &batch->sums;
		buffer body = {0};
		ENCODE(&body, local_labels(w, batch->key.labels), batch->key.kind);
		ENCODE(&body, encoder_string(&w->e, batch->key.endpoint));
		uint64_t counts[PROFILE_GROUPS] = {0};
		for (unsigned group = 0; group < PROFILE_GROUPS; group++) {
			counts[tally_group(group, w->cells->groups)] += (uint64_t) sums->counts[group];
		}
		encoder_numbers(&body, counts, PROFILE_GROUPS);
		ENCODE(&body, (uint64_t) sums->failures, (uint64_t) sums->hosts, encoder_duration(sums->duration),
			encoder_duration(sums->cpu), encoder_amount(sums->peak_memory));
		for (uint32_t before = 0; bucket < end && bucket->key.stack == id; before = bucket++->key.labels) {
			ENCODE(&body, bucket->key.labels - before, (uint64_t) bucket->values[0]);
		}
		encoder_append(&by_source[batch->key.source], BLOCK_RECORD_BATCH, &body);
	}
}

static void write_events(writer *w, const tally_events *events, buffer *by_source)
{
	buffer body = {0};
	ENCODE(&body, local_labels(w, events->key.labels), events->key.kind, events->key.again, (uint64_t) events->latest,
		encoder_amount(events->count), encoder_duration(events->duration), (uint64_t) events->value);
	ENCODE(&body, encoder_stack(&w->e, events->key.stack));
	ENCODE(&body, encoder_string(&w->e, events->key.text));
	encoder_append(&by_source[events->key.source], BLOCK_RECORD_EVENTS, &body);
}

static buffer encode(const tally *sums, const block_cells *rows, const profile *p, const profile_order *order)
{
	writer w = {{.p = p}, sums, rows, {0}};
	define_stacks(&w, order);
	buffer *by_source = memory_alloc(sums->sources.count, sizeof(*by_source));
	for (size_t i = 0; i < sums->sources.count; i++) {
		write_source(&w, &sums->sources.items[i], &by_source[i]);
	}
	for (const block_cell *at = rows->cells.items; at < rows->cells.items + rows->cells.count;) {
		at = write_stratum(&w, at, by_source);
	}
	write_batches(&w, by_source);
	ARRAY_EACH (each, sums->events) {
		write_events(&w, each, by_source);
	}
	for (size_t i = 0; i < sums->sources.count; i++) {
		buffer_add(&w.e.sections[SECTION_DATA], by_source[i].data, by_source[i].length);
		buffer_free(&by_source[i]);
	}
	free(by_source);
	numbering_free(&w.label_sets);
	return encoder_finish(&w.e);
}

static void reduce(block_cells *rows, tally *sums, int grade, uint64_t seed)
{
	while (rows->cells.count > grades[grade].cells && rows->groups > grades[grade].groups) {
		thinning_regroup(rows, rows->groups / 2);
	}
	if (rows->cells.count > grades[grade].cells) {
		thinning_apply(rows, sums, grades[grade].cells, map_mix(seed + (uint64_t) grade));
	}
}

/* Minutes are many and short-lived, so the finest grade is not worth its time. */
static int first_grade(int level)
{
	return !level;
}

tally block_new_tally(int level)
{
	int grade = first_grade(level);
	return (tally){.room = grades[grade].cells, .groups = PROFILE_GROUPS, .fewest = grades[grade].groups};
}

void block_write(database *db, const block *to, tally *sums, const profile *p, const profile_order *order)
{
	cells_finish(&sums->histograms);
	ARRAY_SORT(sums->histograms, cells_compare);
	block_cells rows = thinning_begin(sums, order);
	uint64_t seed = map_mix(map_mix((uint64_t) sums->times.last) + rows.cells.count) + (uint64_t) to->id;
	buffer versions[HISTORY_GRADES];
	size_t sizes[HISTORY_GRADES];
	int count = 0;
	for (int grade = first_grade(to->level); grade < HISTORY_GRADES; grade++) {
		reduce(&rows, sums, grade, seed);
		/* One that is hardly smaller than the last is not worth its room. */
		if (!count || 3 * rows.cells.count < 2 * sizes[count - 1]) {
			sizes[count] = rows.cells.count;
			versions[count++] = encode(sums, &rows, p, order);
		}
	}
	for (int grade = 0; count--; grade++) {
		blocks_put_grade(db, to, grade, (int64_t) sizes[count], &versions[count]);
		buffer_free(&versions[count]);
	}
	ARRAY_FREE(rows.cells);
	tally_free(sums);
}
