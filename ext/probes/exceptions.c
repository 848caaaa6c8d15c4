#include "exceptions.h"
#include "rate.h"
#include "settings/settings.h"

#include <errno.h>

/* This many of a class in a row are all recorded. */
#define BURST 1024
/* All classes together get the samples of so many. */
#define CLASSES_AT_FULL_PACE 8
/* Even when they have had those, so many classes in an epoch get a stack for their first throw. */
#define FIRSTS 64
/* Another class's flood leaves unsent at most this part of what a class has thrown. */
#define UNSENT_PART 5
/* The classes that find the table full take turns in its last slot, until the next epoch empties it. */
#define SPARE_SLOT (SONDE_EXCEPTION_SLOTS - 1)

typedef struct sonde_exceptions_state {
	bool has_remainders;
	uint32_t used; /* slots */
	uint32_t firsts; /* in this epoch */
	sonde_pacer all;
	/* Spares a run of one class the hashing. */
	struct sonde_last_class {
		const zend_class_entry *class; /* only compared */
		uint32_t generation;
		struct sonde_throw_slot *slot;
	} last;
	uint16_t buckets[2 * SONDE_EXCEPTION_SLOTS]; /* open-addressed; a slot plus one */
	/* Each class is counted and paced apart, so that a flood of one does not hide another. */
	struct sonde_throw_slot {
		uint64_t class; /* the hash of its name */
		uint32_t seen; /* and not yet sent */
		uint32_t due; /* a sample is, when so many are seen */
		sonde_pacer pacer;
		uint32_t thrown; /* in all; may wrap */
		bool named; /* the writer knows whose slot it is */
	} slots[SONDE_EXCEPTION_SLOTS];
} sonde_exceptions_state;

const sonde_state_layout sonde_exceptions_layout = {SONDE_STATE_AT(exceptions)};

typedef struct sonde_throw_slot throw_slot;

static bool put_count(sonde_thread *thread, const throw_slot *slot, sonde_op op, sonde_text class)
{
	sonde_throw_message message = {sonde_thread_stamp(thread), slot->seen};

	return sonde_channel_put(
		sonde_own_channel(thread), op, slot - thread->exceptions->slots, &message, sizeof(message), class);
}

static void send_remainder(sonde_thread *thread, throw_slot *slot)
{
	if (slot->seen > 0) {
		sonde_channel_commit(sonde_own_channel(thread),
			slot->named && put_count(thread, slot, SONDE_OP_THROW_MORE, SONDE_NO_TEXT), SONDE_DROPPED_SAMPLES);
		slot->seen = 0;
	}
}

static zend_never_inline throw_slot *slot_of(sonde_thread *thread, const zend_string *name)
{
	sonde_exceptions_state *state = thread->exceptions;
	/* Not PHP's own hash of the name, which "Ez" and "FY" share. */
	uint64_t class = sonde_hash(0, sonde_text_from(name));
	uint32_t at = (class >> 32) % SONDE_COUNT(state->buckets);

	for (; state->buckets[at]; at = (at + 1) % SONDE_COUNT(state->buckets)) {
		throw_slot *slot = &state->slots[state->buckets[at] - 1];
		if (slot->class == class) {
			return slot;
		}
	}
	throw_slot *slot = &state->slots[SONDE_MIN(state->used, SPARE_SLOT)];
	if (state->used < SPARE_SLOT) {
		state->buckets[at] = ++state->used;
	} else if (state->used == SPARE_SLOT) {
		state->used++;
	} else if (slot->class == class) {
		return slot;
	} else {
		send_remainder(thread, slot);
	}
	*slot = (throw_slot){.class = class};
	return slot;
}

static zend_never_inline void begin_epoch(sonde_thread *thread, uint32_t epoch)
{
	sonde_exceptions_state *state = thread->exceptions;

	sonde_pacer_refill(&state->all, epoch, CLASSES_AT_FULL_PACE * SONDE_LOAD(sonde_rate.budget),
		CLASSES_AT_FULL_PACE * BURST, sonde_now());
	state->firsts = 0;
	if (state->used > SPARE_SLOT && !sonde_channel_is_pressed(sonde_own_channel(thread))) {
		sonde_exceptions_settle(thread);
		memset(state->buckets, 0, sizeof(state->buckets));
		state->used = 0;
		state->last.class = NULL;
	}
}

/* Sends what the slot has seen, or leaves it there if the ring is full. */
static void send_throws(sonde_thread *thread, throw_slot *slot, const zend_string *class, bool with_stack)
{
	sonde_channel *channel = sonde_own_channel(thread);

	if ((with_stack ? sonde_thread_put_place(thread) : sonde_channel_put_labels(channel, SONDE_LOAD(thread->labels))) &&
		put_count(thread, slot, with_stack ? SONDE_OP_THROW : SONDE_OP_THROW_UNSAMPLED, sonde_text_from(class))) {
		slot->named = true;
		slot->seen = 0;
	}
	sonde_channel_commit(channel, true, SONDE_DROPPED_SAMPLES);
}

static zend_never_inline void sample(sonde_thread *thread, throw_slot *slot, const zend_string *class)
{
	sonde_exceptions_state *state = thread->exceptions;
	sonde_channel *channel = sonde_own_channel(thread);
	/* Stacks leave half of the ring to the counts. */
	bool with_stack = !sonde_channel_is_pressed(channel);
	uint32_t rate = SONDE_LOAD(sonde_rate.budget);
	int saved = errno;
	int64_t cpu = with_stack ? sonde_channel_start_timing(channel) : 0;

	if (sonde_pacer_needs_refill(&slot->pacer, state->all.epoch)) {
		sonde_pacer_refill(&slot->pacer, state->all.epoch, rate, BURST, sonde_now());
		with_stack = with_stack && (state->all.shift == 0 || state->firsts++ < FIRSTS);
		/* After a pause, this throw may have nothing to do with the flood before it. */
		if (with_stack && slot->named) {
			slot->seen--;
			send_remainder(thread, slot);
			slot->seen = 1;
		}
	}
	if (with_stack || !slot->named) {
		send_throws(thread, slot, class, with_stack);
	}
	if (with_stack) {
		int64_t timed = sonde_channel_stop_timing(cpu);

		sonde_channel_pay(channel, &slot->pacer, rate, timed);
		sonde_channel_pay(channel, &state->all, CLASSES_AT_FULL_PACE * rate, timed);
	}
	/* A random gap cannot fall into step with a loop. */
	uint32_t longest = SONDE_MIN((2U << state->all.shift) - 1, 1 + slot->thrown / (UNSENT_PART - 1));
	longest = SONDE_MAX(longest, (2U << slot->pacer.shift) - 1);
	slot->due = slot->seen + 1 + (slot->named ? sonde_random_next(&thread->random) % longest : 0);
	state->has_remainders |= slot->seen > 0;
	errno = saved;
}

static zend_always_inline bool is_last_class(sonde_thread *thread, const zend_class_entry *class)
{
	const struct sonde_last_class *last = &thread->exceptions->last;

	return last->class == class && last->generation == SONDE_LOAD(thread->vm.generation);
}

static zend_always_inline void count(sonde_thread *thread, zend_class_entry *class, uint32_t epoch)
{
	sonde_exceptions_state *state = thread->exceptions;
	throw_slot *slot = state->last.slot;

	slot->thrown++;
	if (++slot->seen >= slot->due || slot->pacer.epoch != epoch) {
		sample(thread, slot, class->name);
	} else {
		state->has_remainders = true;
	}
}

static zend_never_inline void prepare_and_count(sonde_thread *thread, zend_class_entry *class, uint32_t epoch)
{
	sonde_exceptions_state *state = thread->exceptions;

	if (sonde_pacer_needs_refill(&state->all, epoch)) {
		begin_epoch(thread, epoch);
	}
	if (!is_last_class(thread, class)) {
		uint32_t generation = SONDE_LOAD(thread->vm.generation);
		state->last = (struct sonde_last_class){class, generation, slot_of(thread, class->name)};
	}
	count(thread, class, epoch);
}

void sonde_exceptions_thrown(zend_class_entry *class)
{
	sonde_thread *thread = sonde_current;
	if (!thread || !(sonde_settings.probes & SONDE_PROBE_EXCEPTIONS)) {
		return;
	}
#ifdef SONDE_DEBUG_STATS
	SONDE_ADD(thread->feed.counters[SONDE_EXACT_EXCEPTIONS], 1);
#endif
	sonde_exceptions_state *state = thread->exceptions;
	uint32_t epoch = sonde_thread_epoch(thread);

	/* Each call is the last thing done, so the usual throw saves no registers. */
	if (sonde_pacer_needs_refill(&state->all, epoch) || !is_last_class(thread, class)) {
		prepare_and_count(thread, class, epoch);
	} else {
		count(thread, class, epoch);
	}
}

void sonde_exceptions_settle(sonde_thread *thread)
{
	sonde_exceptions_state *state = thread->exceptions;

	for (uint32_t index = 0; state->has_remainders && index < state->used; index++) {
		send_remainder(thread, &state->slots[index]);
	}
	state->has_remainders = false;
}
