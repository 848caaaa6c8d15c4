/* The producer's end of a ring: it sends stacks as changes to the last one, and defines functions as they come up.
 * A channel belongs to one context. Everything here is async-signal-safe. */
#ifndef SONDE_CHANNEL_H
#define SONDE_CHANNEL_H

#include "engine/names.h"
#include "pacer.h"
#include "rate.h"
#include "recording/writer.h"

/* Immutable once published, and allocated only as far as `size` reaches into `message`. */
typedef struct {
	uint64_t hash;
	uint32_t size;
	uint32_t references;
	sonde_labels_message message;
} sonde_labels;

typedef struct {
	uint64_t key;
	uint32_t line;
} sonde_sent_frame;

typedef struct {
	sonde_writer *writer;
	sonde_feed *feed;
	sonde_ring *ring;
	uint32_t room; /* how much of the ring ordinary messages may fill */
	bool defined; /* something was defined since the last commit */

	int64_t last_cost; /* of a time sample, if it was deep */

	/* What the writer has been told. */
	uint32_t depth;
	sonde_sent_frame *stack; /* root first; room for sonde_names_capacity() */
	uint64_t labels_hash;
	uint64_t slots[SONDE_FUNCTION_SLOTS];
	/* The slots that hold templates. They are emptied in the first new request from the epoch `until` on. */
	struct {
		bool any;
		uint32_t generation, until;
		uint64_t slots[SONDE_FUNCTION_SLOTS / 64];
	} templates;

	sonde_walker walker;
	sonde_names names;
	sonde_function_message definition;
} sonde_channel;

/* Each returns false if the ring is full. Nothing is seen by the writer before the commit. */
bool sonde_channel_put_stack(sonde_channel *channel); /* from channel->names */
bool sonde_channel_put_labels(sonde_channel *channel, const sonde_labels *labels);
bool sonde_channel_put(
	sonde_channel *channel, sonde_op op, uint32_t argument, const void *payload, size_t size, sonde_text text);
/* For messages that must not be lost, whose senders keep within the part of the ring beyond `room`. */
void sonde_channel_put_reserved(
	sonde_channel *channel, sonde_op op, uint32_t argument, uint32_t value, const void *payload);

/* Counts one `loss` unless `complete`, which it returns. */
bool sonde_channel_commit(sonde_channel *channel, bool complete, sonde_counter loss);
/* Takes back all since the last commit. */
void sonde_channel_roll_back(sonde_channel *channel);

/* Puts and commits a time sample, with the stack in channel->names. */
bool sonde_channel_send_time(
	sonde_channel *channel, sonde_sample_kind kind, const sonde_time_message *sample, const sonde_labels *labels);

/* Whether the last walk can have cost enough that its time must be watched. */
static inline bool sonde_channel_is_deep(const sonde_channel *channel)
{
	return channel->walker.peeker.effort >= SONDE_PACER_EFFORT;
}

/* The thread's CPU clock before a sample, or 0. Reading it is a system call, so it is only done after a deep stack. */
static inline int64_t sonde_channel_start_timing(const sonde_channel *channel)
{
	return sonde_channel_is_deep(channel) ? sonde_clock(CLOCK_THREAD_CPUTIME_ID) : 0;
}

/* The CPU time since sonde_channel_start_timing() gave `cpu`, or 0 if the sample was not timed. */
static inline int64_t sonde_channel_stop_timing(int64_t cpu)
{
	return cpu ? sonde_clock(CLOCK_THREAD_CPUTIME_ID) - cpu : 0;
}

static inline bool sonde_channel_is_pressed(sonde_channel *channel)
{
	return sonde_ring_used(channel->ring) > channel->room / 2;
}

/* Of the sample that was just sent, which took `timed`, in a budget of `rate` samples a second. */
static inline int64_t sonde_channel_price(const sonde_channel *channel, uint32_t rate, int64_t timed)
{
	return sonde_pacer_price(channel->walker.peeker.effort, timed, rate, sonde_rate_spacing());
}

static inline void sonde_channel_pay(sonde_channel *channel, sonde_pacer *pacer, uint32_t rate, int64_t timed)
{
	sonde_pacer_spend(pacer, sonde_channel_price(channel, rate, timed), sonde_channel_is_pressed(channel));
}

#endif
