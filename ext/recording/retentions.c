#include "retentions.h"
#include "arena.h"
#include "copy.h"
#include "live_heap.h"

#include <errno.h>
#include <stdio.h>

typedef struct sonde_awaited_copy {
	struct sonde_awaited_copy *next;
	sonde_copy *copy;
	pid_t tid;
	uint64_t requests_finished;
	sonde_origin origins[SONDE_HEAP_SLOTS];
	/* While it is being written. */
	sonde_node *nodes[SONDE_PATHS_MAX];
	uint32_t ids[SONDE_PATHS_MAX];
} awaited_copy;

static const char *const failures[SONDE_COPY_OUTCOMES] = {
	[SONDE_COPY_NO_ROOM] = "the host or the cgroup had no room for a copy of the process",
	[SONDE_COPY_REFUSED] = "the kernel refused a copy of the process",
	[SONDE_COPY_OTHER_ALLOCATOR] = "PHP's own allocator is off, or not as Sonde knows it",
	[SONDE_COPY_NO_MEMORY] = "the copy was refused memory",
	[SONDE_COPY_CRASHED] = "the copy crashed",
	[SONDE_COPY_KILLED] = "the copy was killed",
	[SONDE_COPY_CROWDED_OUT] = "the copy was ended, because the host or the cgroup ran short of memory",
	[SONDE_COPY_TIMED_OUT] = "the copy took too long",
	[SONDE_COPY_ABANDONED] = "the process ended before its copy had finished",
};

void sonde_retentions_expect(sonde_stream *stream, uint32_t copy)
{
	awaited_copy *awaited = sonde_arena_allocate(sizeof(*awaited)), **end = &stream->output->awaited;

	if (!awaited) {
		sonde_copy_at(copy)->unheard = true;
		return;
	}
	awaited->copy = sonde_copy_at(copy);
	awaited->tid = stream->feed->tid;
	awaited->requests_finished = stream->requests_finished;
	sonde_live_heap_origins(stream, awaited->origins);
	while (*end) {
		end = &(*end)->next;
	}
	*end = awaited;
}

static uint32_t failure_id(sonde_segment *segment, const sonde_copy *copy)
{
	char text[256];
	const char *sentence = failures[copy->outcome];

	if (copy->outcome == SONDE_COPY_REFUSED) {
		errno = copy->detail;
		snprintf(text, sizeof(text), "%s: %m", sentence);
		sentence = text;
	} else if (copy->outcome == SONDE_COPY_KILLED) {
		snprintf(text, sizeof(text), "%s by signal %d", sentence, copy->detail);
		sentence = text;
	}
	return sonde_segment_string(segment, sonde_text_of(sentence));
}

static void write_paths(sonde_output *output, awaited_copy *awaited, const sonde_path *paths, uint32_t count)
{
	SONDE_NUMBERS(&output->segment.body, count - 1);
	for (uint32_t i = 1; i < count; i++) {
		const sonde_path *path = &paths[i];
		sonde_node *parent = path->parent < i ? awaited->nodes[path->parent] : NULL;
		sonde_text text = {path->text, SONDE_MIN(path->length, SONDE_STEP_TEXT_MAX)};
		awaited->nodes[i] = sonde_node_named(&output->stacks, parent, path->kind, text);
		awaited->ids[i] = sonde_segment_stack(&output->segment, awaited->nodes[i]);
		SONDE_NUMBERS(&output->segment.body, awaited->ids[i], path->bytes, path->values);
	}
	for (uint32_t i = 1; i < count; i++) {
		sonde_node_assign(&output->stacks, &awaited->nodes[i], NULL);
	}
}

static void write_sharings(sonde_buffer *body, const uint32_t *ids, const sonde_path *paths, uint32_t count)
{
	uint32_t shared = 0;

	for (uint32_t i = 1; i < count; i++) {
		shared += paths[i].sharer && paths[i].sharer < count;
	}
	SONDE_NUMBERS(body, shared);
	for (uint32_t i = 1; i < count; i++) {
		if (paths[i].sharer && paths[i].sharer < count) {
			SONDE_NUMBERS(body, ids[i], ids[paths[i].sharer], paths[i].shared_values, paths[i].references);
		}
	}
}

static void write_origins(sonde_segment *segment, const awaited_copy *awaited, const uint16_t *keepers, uint32_t count)
{
	uint16_t slots[SONDE_HEAP_SLOTS];
	uint32_t kept = 0;

	for (uint32_t slot = 0; count > 1 && slot < SONDE_HEAP_SLOTS; slot++) {
		if (awaited->origins[slot].stack && keepers[slot] && keepers[slot] < count) {
			slots[kept++] = slot;
		}
	}
	SONDE_NUMBERS(&segment->body, kept);
	for (uint32_t i = 0; i < kept; i++) {
		const sonde_origin *origin = &awaited->origins[slots[i]];
		uint32_t stack = sonde_segment_stack(segment, origin->stack);
		uint32_t endpoint = sonde_origin_endpoint(segment, origin);
		SONDE_NUMBERS(&segment->body, awaited->ids[keepers[slots[i]]], stack, endpoint, origin->bytes);
	}
}

static void write_retention(sonde_output *output, awaited_copy *awaited)
{
	sonde_segment *segment = &output->segment;
	const sonde_copy *copy = awaited->copy;
	const sonde_retention *found = copy->outcome == SONDE_COPY_DONE ? copy->result : NULL;
	const sonde_path *paths = found ? found->paths : NULL;
	uint32_t count = found ? SONDE_MAX(SONDE_MIN(found->count, SONDE_PATHS_MAX), 1) : 1;

	SONDE_NUMBERS(&segment->body, copy->cause, awaited->tid, copy->moment.stamp.request,
		sonde_segment_time(segment, copy->moment.stamp.time), copy->moment.used, copy->moment.limit,
		awaited->requests_finished);
	write_paths(output, awaited, paths, count);
	uint32_t failure = failure_id(segment, copy);
	SONDE_NUMBERS(&segment->body, failure, sonde_microseconds(copy->pause),
		sonde_microseconds(found ? found->duration : 0), found ? found->outside + 1 : 0);
	write_sharings(&segment->body, awaited->ids, paths, count);
	write_origins(segment, awaited, found ? found->keepers : NULL, count);
	sonde_segment_record(segment, SONDE_RECORD_RETENTION);
	segment->at_stake[SONDE_DROPPED_EVENTS]++;
}

static void forget(sonde_output *output, awaited_copy **link)
{
	awaited_copy *awaited = *link;

	*link = awaited->next;
	for (uint32_t slot = 0; slot < SONDE_HEAP_SLOTS; slot++) {
		sonde_origin_assign(&output->stacks, &awaited->origins[slot], &(sonde_origin){0});
	}
	sonde_copy_release(awaited->copy);
	sonde_arena_free(awaited);
}

void sonde_retentions_write(sonde_output *output)
{
	for (awaited_copy **link = &output->awaited; *link;) {
		if (!sonde_copy_has_ended((*link)->copy)) {
			link = &(*link)->next;
			continue;
		}
		if ((*link)->copy->outcome != SONDE_COPY_OUT_OF_TURN) {
			write_retention(output, *link);
		}
		forget(output, link);
	}
	for (uint32_t number = 0; number < SONDE_COPIES_MAX; number++) {
		sonde_copy *copy = sonde_copy_at(number);
		if (copy->unheard && sonde_copy_has_ended(copy)) {
			sonde_copy_release(copy);
		}
	}
}

void sonde_retentions_free(sonde_output *output)
{
	while (output->awaited) {
		forget(output, &output->awaited);
	}
}
