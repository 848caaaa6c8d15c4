#include "archive/tally.h"

#include <string.h>

#include "read/cursor.h"

int64_t tally_time(int64_t time)
{
	return MAX(MIN(time, CURSOR_START_MAX), 1);
}

uint64_t tally_lot(const profile_segment *segment, uint64_t request_id)
{
	uint64_t halves[2];
	memcpy(halves, segment->process_id, sizeof(halves));
	return map_mix(map_mix(map_mix(halves[0]) + halves[1]) + request_id);
}

static tally_source *source_of(tally *in, const profile_segment *segment)
{
	if (!in->sources.count || in->sources.items[in->latest_source].latest != segment) {
		in->latest_source = intern_add(&in->source_ids, &segment->meta, sizeof(segment->meta));
		tally_source *source = ARRAY_AT(in->sources, in->latest_source);
		source->meta = segment->meta;
		source->labels = segment->labels;
		source->latest = segment;
	}
	return &in->sources.items[in->latest_source];
}

/* A block's own source has brought its times already. */
static tally_source *source_at(tally *in, const profile_segment *segment, int64_t time)
{
	tally_source *source = source_of(in, segment);
	if (!segment->archived) {
		time_span_include(&source->times, tally_time(time), tally_time(time));
		time_span_merge(&in->times, source->times);
	}
	return source;
}

/* Notes that the segment has data, and gives its source's place. */
static uint32_t note(tally *in, const profile_segment *segment, int64_t time, time_span covered)
{
	tally_source *source = source_at(in, segment, time);
	if (!segment->archived) {
		time_span_include(&source->span, tally_time(covered.first), tally_time(covered.last));
		if (source->latest_member != segment) {
			source->latest_member = segment;
			ranking_at(&source->members, profile_process_key(segment->process_id));
		}
	}
	return in->latest_source;
}

void tally_add_source(tally *to, const profile_source *added)
{
	tally_source *source = source_of(to, added->segment);
	time_span_include(&source->times, added->segment->start, added->last);
	time_span_merge(&source->span, added->segment->sampled);
	time_span_merge(&to->times, source->times);
	for (size_t i = 0; i < added->count; i++) {
		ranking_at(&source->members, added->items[i]);
	}
}

static void halve_groups(tally *of)
{
	cells_finish(&of->cells);
	cells finer = of->cells;
	of->cells = (cells){0};
	of->groups /= 2;
	ARRAY_EACH (each, finer) {
		each->key.step = tally_group(each->key.step, of->groups);
		cells_queue(&of->cells, each->key, each->values[0], each->values[1]);
	}
	cells_free(&finer);
}

void tally_add_sample(tally *to, const profile_sample *sample, int64_t most)
{
	const profile_sum *sum = sample->sum;
	bool is_run = sample->kind == SONDE_SAMPLE_OPERATION;
	stratum_key key = {note(to, sample->segment, sample->time, (time_span){sample_start(sample), sample->time}),
		sample->labels,
		sample->request ? sample->request->endpoint
			: sum       ? sum->endpoint
						: 0,
		is_run ? sample->operation : 0, (uint8_t) sample->kind, (uint8_t) sample_request_kind(sample),
		is_run && sample->errors, sample->extends};
	uint32_t id = intern_add(&to->stratum_ids, &key, sizeof(key));
	tally_stratum *stratum = ARRAY_AT(to->strata, id);
	stratum->key = key;
	stratum->most = MAX(stratum->most, most);
	stratum->variance += sum ? (double) sample->values[0] * (double) sum->grain : 0;
	if (kind_is_in(sample->kind, TIME_KINDS)) {
		time_weights own = sample_weights(sample);
		weights_add(&stratum->weights, &own);
	}

	int64_t columns[COLUMNS] = {sample->values[0], sample->values[1], sample_observations(sample, 0),
		sample_observations(sample, 1), is_run ? sample->errors : sample->calls,
		is_run ? MAX(sample->values[1] - sample->length, 0) : 0};
	uint64_t group = sum ? sum->group : sample->request ? tally_lot(sample->segment, sample->request_id) : 0;
	cell_key place = {sample->stack, sample->operation, id, tally_group(group, to->groups), 0};
	for (size_t column = 0; column < history_columns(sample->kind); column += 2, place.kind++) {
		if (columns[column] || columns[column + 1]) {
			cells_queue(&to->cells, place, columns[column], columns[column + 1]);
		}
	}
	if (to->groups > to->fewest && to->cells.count > COLUMNS / 2 * to->room) {
		halve_groups(to);
	}
}

static void add_batch(tally *to, uint32_t source, const profile_batch *added)
{
	batch_key key = {source, added->labels, added->endpoint, added->kind};
	uint32_t id = intern_add(&to->batch_ids, &key, sizeof(key));
	tally_batch *batch = ARRAY_AT(to->batches, id);
	batch->key = key;
	profile_batch *sums = &batch->sums;
	for (size_t group = 0; group < PROFILE_GROUPS; group++) {
		sums->counts[group] += added->counts[group];
	}
	sums->failures += added->failures;
	sums->hosts += added->hosts;
	sum_add(&sums->duration, added->duration);
	sum_add(&sums->cpu, added->cpu);
	sums->peak_memory = MAX(sums->peak_memory, added->peak_memory);
	ARRAY_EACH (each, added->durations) {
		cells_queue(&to->histograms, (cell_key){id, .labels = each->bucket}, each->count, 0);
	}
}

void tally_add_batch(tally *to, const profile_batch *batch)
{
	add_batch(to, note(to, batch->segment, 0, (time_span){0}), batch);
}

void tally_add_request(tally *to, const profile_request *request)
{
	profile_batch one = {.kind = request->kind,
		.endpoint = request->endpoint,
		.labels = request->labels,
		.failures = request_failed(request),
		.hosts = request->had_jobs,
		.duration = request->duration,
		.cpu = request->cpu,
		.peak_memory = request->peak_memory,
		.durations = {&(duration_count){durations_bucket(request->duration), 1}, 1, 1}};
	one.counts[tally_lot(request->segment, request->id) % PROFILE_GROUPS] = 1;
	time_span covered = {request->start, request->start + request->duration};
	add_batch(to, note(to, request->segment, request->start, covered), &one);
}

void tally_add_event(tally *to, const profile_event *event, bool again)
{
	bool fatal = event->kind == SONDE_EVENT_FATAL;
	events_key key = {note(to, event->segment, event->start, (time_span){event->start, event->start + event->duration}),
		event->labels, fatal ? event->stack : 0, fatal ? event->text : 0, (uint16_t) event->kind, again};
	uint32_t id = intern_add(&to->events_ids, &key, sizeof(key));
	tally_events *sums = ARRAY_AT(to->events, id);
	sums->key = key;
	sums->latest = MAX(sums->latest, tally_time(event->start));
	sum_add(&sums->count, event->count);
	sum_add(&sums->duration, event->duration);
	sum_add(&sums->value, event->value);
}

void tally_add_counter(tally *to, const profile_segment *segment, string_id name, int64_t increase, int64_t time)
{
	/* As in the spool, a counter is no data: an idle process has those of its cost. */
	sum_add(&ranking_at(&source_at(to, segment, time)->counters, name)->self, increase);
}

size_t tally_size(const tally *of)
{
	const size_t table_cost = 4096, key_cost = 64;
	return sizeof(*of) + 4 * table_cost + (of->cells.capacity + of->histograms.capacity) * sizeof(cell) +
		of->strata.count * (sizeof(tally_stratum) + key_cost) + of->batches.count * (sizeof(tally_batch) + key_cost) +
		of->events.count * (sizeof(tally_events) + key_cost);
}

void tally_free(tally *of)
{
	ARRAY_EACH (source, of->sources) {
		ranking_free(&source->members);
		ranking_free(&source->counters);
	}
	ARRAY_FREE(of->sources);
	ARRAY_FREE(of->strata);
	ARRAY_FREE(of->batches);
	ARRAY_FREE(of->events);
	cells_free(&of->cells);
	cells_free(&of->histograms);
	intern_free(&of->source_ids);
	intern_free(&of->stratum_ids);
	intern_free(&of->batch_ids);
	intern_free(&of->events_ids);
	*of = (tally){0};
}
