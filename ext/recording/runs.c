#include "runs.h"
#include "arena.h"

static sonde_known_site *site_at(sonde_stream *stream, uint32_t slot)
{
	if (!stream->sites && !(stream->sites = sonde_arena_allocate(SONDE_SITE_SLOTS * sizeof(*stream->sites)))) {
		return NULL;
	}
	stream->site_slots_used = SONDE_MAX(stream->site_slots_used, slot + 1);
	return &stream->sites[slot];
}

void sonde_runs_define(sonde_stream *stream, uint32_t slot, const sonde_shape_message *shape, sonde_node *stack)
{
	sonde_known_site *site = site_at(stream, slot);

	if (site) {
		sonde_node_assign(&stream->output->stacks, &site->stack, stack);
		sonde_arena_free(site->shape);
		if ((site->shape = sonde_arena_allocate(sonde_shape_size(shape)))) {
			memcpy(site->shape, shape, sonde_shape_size(shape));
		}
	}
}

void sonde_runs_add(sonde_stream *stream, uint32_t slot, const sonde_run *run)
{
	sonde_known_site *site = site_at(stream, slot);

	if (!site || (!site->shape && slot >= SONDE_OPERATION_KINDS)) {
		SONDE_ADD(stream->feed->counters[SONDE_DROPPED_SAMPLES], 1);
		return;
	}
	const sonde_run *before = &site->written;
	int64_t start = run->stamp.time == before->stamp.time ? before->end : run->stamp.time;
	sonde_place place = {site->stack, {run->end, run->stamp.request}, stream->rings[SONDE_FROM_THREAD].labels,
		site->shape ? sonde_operation_word(site->shape, slot) : slot + 1};
	sonde_sample sample = sonde_stream_sample_at(stream, SONDE_SAMPLE_OPERATION, &place);

	sample.values[0] = run->count - before->count;
	sample.values[1] = sonde_microseconds(run->duration) - sonde_microseconds(before->duration);
	sample.values[2] = run->errors - before->errors;
	sample.values[3] = sonde_zigzag((int64_t) (sonde_microseconds(run->end - start) - sample.values[1]));
	sonde_stream_write(stream, &sample);
	site->written = *run;
}

/* Totals only grow, so a copy that is torn between them is made good by the next. The ring tells whether the site, its
 * earlier runs and the labels are still as the writer knows them. */
void sonde_runs_settle(sonde_stream *stream)
{
	const sonde_run *runs = atomic_load(&stream->feed->open_runs);
	sonde_ring *ring = &stream->feed->rings[SONDE_FROM_THREAD];
	uint32_t slots = runs && site_at(stream, SONDE_OPERATION_KINDS - 1) ? stream->site_slots_used : 0;

	for (uint32_t slot = 0; slot < slots; slot++) {
		const sonde_run *shared = &runs[slot], *before = &stream->sites[slot].written;
		sonde_run run = {.count = SONDE_FETCH(shared->count)};
		run.errors = SONDE_FETCH(shared->errors);
		run.duration = SONDE_FETCH(shared->duration);
		if (run.count == before->count && run.duration == before->duration) {
			continue;
		}
		run.end = SONDE_FETCH(shared->end);
		run.stamp = (sonde_stamp){SONDE_FETCH(shared->stamp.time), SONDE_FETCH(shared->stamp.request)};
		if (atomic_load(&ring->head) != SONDE_LOAD(ring->tail)) {
			return;
		}
		sonde_runs_add(stream, slot, &run);
	}
}

void sonde_runs_free(sonde_stream *stream)
{
	for (uint32_t slot = 0; slot < stream->site_slots_used; slot++) {
		sonde_node_assign(&stream->output->stacks, &stream->sites[slot].stack, NULL);
		sonde_arena_free(stream->sites[slot].shape);
	}
	sonde_arena_free(stream->sites);
}
