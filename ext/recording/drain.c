#include "drain.h"
#include "arena.h"
#include "live_heap.h"
#include "requests.h"
#include "retentions.h"
#include "runs.h"
#include "time_account.h"

typedef struct {
	sonde_op op;
	uint32_t argument;
	uint32_t value;
	union {
		uint64_t words[SONDE_PAYLOAD_MAX / sizeof(uint64_t)];
		sonde_stamp stamp;
		sonde_function_message function;
		sonde_time_message time;
		sonde_alloc_message alloc;
		sonde_throw_message thrown;
		sonde_run run;
		sonde_io_message io;
		sonde_request_message request;
		sonde_event_message event;
		sonde_heap_message heap;
		double weight;
	} payload;
} received;

typedef struct sonde_last_throw {
	sonde_place place;
	size_t length;
	char class_name[];
} last_throw;

/* The text that follows the fixed part of a payload, in the next whole word. */
static sonde_text text_after(const received *message, size_t fixed)
{
	return (sonde_text){(const char *) message->payload.words + fixed, message->value - fixed};
}

static void forget_place(sonde_stream *stream, sonde_place *place)
{
	sonde_node_assign(&stream->output->stacks, &place->stack, NULL);
	sonde_buffer_free(&place->labels);
}

static void on_event(sonde_stream *stream, const received *message, const sonde_place *here)
{
	sonde_segment *segment = &stream->output->segment;
	const sonde_event_message *event = &message->payload.event;
	uint32_t stack = message->argument == SONDE_EVENT_FATAL ? sonde_segment_stack(segment, here->stack) : 0;
	uint32_t text = sonde_segment_string(segment, text_after(message, sizeof(*event)));

	SONDE_NUMBERS(&segment->body, message->argument, stream->feed->tid, event->stamp.request,
		sonde_segment_time(segment, event->stamp.time), sonde_microseconds(event->duration), event->count, stack, text,
		event->value);
	sonde_segment_record(segment, SONDE_RECORD_EVENT);
	segment->at_stake[SONDE_DROPPED_EVENTS]++;
}

static void forget_throw(sonde_stream *stream, uint32_t slot)
{
	if (stream->throws[slot]) {
		forget_place(stream, &stream->throws[slot]->place);
		sonde_arena_free(stream->throws[slot]);
		stream->throws[slot] = NULL;
	}
}

static void keep_throw(sonde_stream *stream, const received *message, const sonde_place *place)
{
	char buffer[SONDE_STRING_MAX];
	sonde_text name = sonde_class_name(text_after(message, sizeof(sonde_throw_message)), buffer);
	last_throw **last = &stream->throws[message->argument];

	if (*last && (*last)->length != name.length) {
		forget_throw(stream, message->argument);
	}
	if (*last || (*last = sonde_arena_allocate(sizeof(**last) + name.length))) {
		(*last)->length = name.length;
		memcpy((*last)->class_name, name.bytes, name.length);
		sonde_place_keep(stream, &(*last)->place, place);
		stream->throw_slots_used = SONDE_MAX(stream->throw_slots_used, message->argument + 1);
	}
}

static void on_throw(sonde_stream *stream, const received *message, const sonde_place *here)
{
	bool sampled = message->op == SONDE_OP_THROW;

	if (message->op != SONDE_OP_THROW_MORE) {
		keep_throw(stream, message, sampled ? here : &(sonde_place){.labels = here->labels});
	}
	last_throw *last = stream->throws[message->argument];
	if (!last) {
		SONDE_ADD(stream->feed->counters[SONDE_DROPPED_SAMPLES], 1);
		return;
	}
	last->place.stamp = here->stamp;
	sonde_sample sample =
		sonde_stream_sample_at(stream, SONDE_SAMPLE_EXCEPTION | (sampled ? 0 : SONDE_SAMPLE_FILLER), &last->place);
	sample.values[0] = message->payload.thrown.count;
	sample.values[1] = sonde_segment_string(&stream->output->segment, (sonde_text){last->class_name, last->length});
	sonde_stream_write(stream, &sample);
}

/* The thread's clocks know nothing of this time, so it is not scaled to them. */
static void on_suspension(sonde_stream *stream, const sonde_time_message *message, sonde_place place)
{
	place.operation = message->operation;
	sonde_sample sample = sonde_stream_sample_at(stream, SONDE_SAMPLE_SLEEP, &place);
	sample.values[0] = sonde_microseconds(message->duration);
	sonde_stream_write(stream, &sample);
}

static void on_alloc(sonde_stream *stream, const received *message, const sonde_place *here)
{
	const sonde_alloc_message *alloc = &message->payload.alloc;

	if (alloc->bytes > 0) {
		sonde_sample sample = sonde_stream_sample_at(stream, SONDE_SAMPLE_ALLOC, here);
		sample.values[0] = sonde_random_round(&stream->output->random, alloc->bytes);
		sample.values[1] = sonde_random_round(&stream->output->random, alloc->blocks);
		sonde_stream_write(stream, &sample);
	}
	sonde_live_heap_add(stream, message->argument, alloc, here->stack);
}

static void on_io(sonde_stream *stream, const received *message, sonde_place place)
{
	const sonde_io_message *io = &message->payload.io;
	sonde_node **kept = &stream->io_stacks[message->argument];
	bool sampled = io->stack == SONDE_IO_NEW_STACK || io->stack == SONDE_IO_OWN_STACK;

	if (io->stack == SONDE_IO_NEW_STACK) {
		sonde_node_assign(&stream->output->stacks, kept, place.stack);
	} else if (!sampled) {
		place.stack = io->stack == SONDE_IO_KEPT_STACK ? *kept : NULL;
	}
	sonde_sample sample = sonde_stream_sample_at(stream, io->direction | (sampled ? 0 : SONDE_SAMPLE_FILLER), &place);
	sample.values[0] = io->amount.bytes;
	sample.values[1] = sonde_microseconds(io->amount.duration);
	sample.values[2] = io->amount.calls;
	sample.values[3] = io->kind;
	sonde_stream_write(stream, &sample);
}

static void edit_stack(sonde_stacks *stacks, sonde_ring_state *state, const received *message)
{
	sonde_node *node = state->stack;

	if (message->op == SONDE_OP_KEEP) {
		for (; state->depth > message->value; state->depth--) {
			node = node ? node->parent : NULL;
		}
		sonde_node_assign(stacks, &state->stack, node);
		return;
	}
	state->depth++;
	if ((node = sonde_node_push(stacks, node, state->functions[message->argument], message->value))) {
		sonde_node_assign(stacks, &state->stack, NULL);
		state->stack = node;
	}
}

/* In this order, a template that is defined again is still known. */
static void define_function(sonde_stacks *stacks, sonde_function **slot, const sonde_function_message *message)
{
	sonde_function *old = *slot;

	*slot = sonde_function_define(stacks, message);
	sonde_function_release(stacks, old);
}

static void handle(sonde_stream *stream, sonde_ring_state *state, const received *message)
{
	sonde_stacks *stacks = &stream->output->stacks;
	sonde_place here = {state->stack, message->payload.stamp, state->labels, 0};

	switch (message->op) {
		case SONDE_OP_KEEP:
		case SONDE_OP_PUSH:
			edit_stack(stacks, state, message);
			break;
		case SONDE_OP_DEFINE:
			define_function(stacks, &state->functions[message->argument], &message->payload.function);
			break;
		case SONDE_OP_LABELS:
			sonde_buffer_replace(&state->labels, message->payload.words, message->value);
			break;
		case SONDE_OP_TIME:
			here.operation = message->payload.time.operation;
			sonde_time_account_add(stream, message->argument, &message->payload.time, &here);
			break;
		case SONDE_OP_SUSPENSION:
			on_suspension(stream, &message->payload.time, here);
			break;
		case SONDE_OP_ALLOC:
			on_alloc(stream, message, &here);
			break;
		case SONDE_OP_THROW:
		case SONDE_OP_THROW_UNSAMPLED:
		case SONDE_OP_THROW_MORE:
			on_throw(stream, message, &here);
			break;
		case SONDE_OP_SITE:
			sonde_runs_define(
				stream, message->argument, (const sonde_shape_message *) message->payload.words, here.stack);
			break;
		case SONDE_OP_RUN:
			sonde_runs_add(stream, message->argument, &message->payload.run);
			break;
		case SONDE_OP_IO:
			on_io(stream, message, here);
			break;
		case SONDE_OP_REQUEST:
			sonde_requests_add(stream, message->argument, &message->payload.request,
				text_after(message, sizeof(sonde_request_message)), &here.labels);
			break;
		case SONDE_OP_EVENT:
			on_event(stream, message, &here);
			break;
		case SONDE_OP_HEAP_FREE:
			sonde_live_heap_free_block(stream, message->argument, (uint64_t) message->value << 10);
			break;
		case SONDE_OP_HEAP_FORGET:
			sonde_live_heap_forget_block(stream, message->argument);
			break;
		case SONDE_OP_HEAP_THIN:
			sonde_live_heap_thin(stream, message->payload.weight);
			break;
		case SONDE_OP_HEAP_MARK:
			sonde_live_heap_mark(stream, message->argument, &message->payload.heap);
			break;
		case SONDE_OP_HEAP_END:
			sonde_live_heap_end(stream);
			break;
		case SONDE_OP_COPY:
			sonde_retentions_expect(stream, message->argument);
			break;
	}
}

static void drain_ring(sonde_stream *stream, sonde_source source, uint32_t end)
{
	sonde_ring *ring = &stream->feed->rings[source];
	uint32_t at = SONDE_LOAD(ring->tail);
	received message;

	message.payload.stamp = (sonde_stamp){0};
	while (at != end) {
		uint64_t word = sonde_ring_word(ring, at++);
		message.op = word & 0xff;
		message.argument = (uint32_t) word >> 8;
		message.value = word >> 32;
		uint32_t length = message.op >= SONDE_OP_DEFINE ? sonde_ring_words(message.value) : 0;
		for (uint32_t i = 0; i < length; i++) {
			message.payload.words[i] = sonde_ring_word(ring, at++);
		}
		atomic_store_explicit(&ring->tail, at, memory_order_release);
		handle(stream, &stream->rings[source], &message);
	}
}

void sonde_stream_drain(sonde_stream *stream, sonde_drain how, uint64_t *counters)
{
	uint32_t ends[SONDE_SOURCES];

	/* The thread's own ring is measured last and read first, since it defines the sites that the others refer to. */
	for (int source = SONDE_SOURCES - 1; source >= 0; source--) {
		ends[source] = atomic_load_explicit(&stream->feed->rings[source].head, memory_order_acquire);
	}
	sonde_time_account_open(stream);
	for (int source = 0; source < SONDE_SOURCES; source++) {
		drain_ring(stream, source, ends[source]);
	}
	sonde_runs_settle(stream);
	uint64_t cpu_before = sonde_microseconds(stream->time.cpu_total);
	sonde_time_account_settle(stream, how);
	counters[SONDE_COST_BASE] += sonde_microseconds(stream->time.cpu_total) - cpu_before;
	sonde_segment_end_samples(&stream->output->segment);
	sonde_live_heap_settle(stream, how);
	sonde_requests_write_open(stream);

	for (int i = 0; i < SONDE_COUNTERS; i++) {
		counters[i] += atomic_exchange(&stream->feed->counters[i], 0);
	}
}

sonde_stream *sonde_stream_create(sonde_output *output, sonde_feed *feed)
{
	sonde_stream *stream = sonde_arena_allocate(sizeof(*stream));
	if (stream) {
		stream->output = output;
		stream->feed = feed;
	}
	return stream;
}

void sonde_stream_free(sonde_stream *stream)
{
	sonde_stacks *stacks = &stream->output->stacks;

	for (int source = 0; source < SONDE_SOURCES; source++) {
		sonde_ring_state *state = &stream->rings[source];
		for (int slot = 0; slot < SONDE_FUNCTION_SLOTS; slot++) {
			sonde_function_release(stacks, state->functions[slot]);
		}
		sonde_node_assign(stacks, &state->stack, NULL);
		sonde_buffer_free(&state->labels);
	}
	for (uint32_t slot = 0; slot < stream->throw_slots_used; slot++) {
		forget_throw(stream, slot);
	}
	for (size_t i = 0; i < SONDE_COUNT(stream->time.last); i++) {
		forget_place(stream, &stream->time.last[i]);
	}
	forget_place(stream, &stream->time.long_wait);
	for (uint32_t slot = 0; slot < SONDE_IO_SLOTS; slot++) {
		sonde_node_assign(stacks, &stream->io_stacks[slot], NULL);
	}
	sonde_runs_free(stream);
	sonde_requests_free(stream);
	sonde_live_heap_free(stream);
	sonde_buffer_free(&stream->time.samples);
	sonde_arena_free(stream);
}
