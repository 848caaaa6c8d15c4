/* Bytes are counted in slots, one for each place in the code. A slot takes a stack at random points of its bytes, and
 * all up to the next point go to that stack. So totals are exact, and only the outer callers are left to chance. */
#include "io.h"
#include "engine/callers.h"
#include "rate.h"

#include <errno.h>

/* So many of the innermost frames make a place. */
#define CALLERS 3
#define BURST 1024
/* Even when the budget is spent, so many new places in an epoch get a slot. */
#define FIRSTS 16
/* The mean gap between points is twice what a request typically moves, and a part of what this one has moved so far. So
 * a small script is seen in detail, and a server takes a stack in about every other request. */
#define LEAST_GAP 1024
#define GAP_PART 64
#define GAP_MAX (4 << 20)
/* The weight of the last request in the typical one is one in so many. */
#define REQUESTS 4
#define SLOW_CALL (5 * SONDE_MS)
/* A place that is seldom sampled renews its stack after about a minute. */
#define LIFE_IN_EPOCHS 120
/* The first slots take the places that have none, by direction and kind. */
#define SHARED_SLOTS (2 * SONDE_IO_KINDS)

typedef struct {
	uint64_t place;
	uint64_t left; /* bytes until the next point */
	sonde_io_amount unsent;
	uint32_t stack_epoch;
	uint8_t direction, kind;
	bool has_stack, listed;
} io_slot;

typedef struct sonde_io_state {
	sonde_pacer pacer;
	uint64_t moved, typical; /* bytes of this request, and a running mean of the earlier ones */
	uint64_t gap; /* the mean, as of the last sample */
	uint32_t used, firsts, listed_count;
	uint16_t listed[SONDE_IO_SLOTS]; /* those that may have something unsent */
	uint16_t buckets[2 * SONDE_IO_SLOTS]; /* open-addressed; 0 is none */
	io_slot slots[SONDE_IO_SLOTS];
} sonde_io_state;

const sonde_state_layout sonde_io_layout = {SONDE_STATE_AT(io)};

static bool put(sonde_thread *thread, const io_slot *slot, sonde_io_stack stack, sonde_io_amount amount)
{
	sonde_io_message message = {sonde_thread_stamp(thread), amount, slot->direction, slot->kind, stack};

	return sonde_channel_put(
		sonde_own_channel(thread), SONDE_OP_IO, slot - thread->io->slots, &message, sizeof(message), SONDE_NO_TEXT);
}

/* If the ring is full, it stays. */
static bool put_unsent(sonde_thread *thread, io_slot *slot)
{
	if ((slot->unsent.calls > 0 || slot->unsent.bytes > 0) &&
		!(sonde_channel_put_labels(sonde_own_channel(thread), SONDE_LOAD(thread->labels)) &&
			put(thread, slot, slot->has_stack ? SONDE_IO_KEPT_STACK : SONDE_IO_NO_STACK, slot->unsent))) {
		return false;
	}
	slot->unsent = (sonde_io_amount){0};
	return true;
}

void sonde_io_settle(sonde_thread *thread)
{
	sonde_io_state *state = thread->io;
	bool complete = true;

	if (state->listed_count == 0) {
		return;
	}
	int saved = errno;
	while (state->listed_count > 0) {
		io_slot *slot = &state->slots[state->listed[--state->listed_count]];
		complete &= put_unsent(thread, slot);
		slot->unsent = (sonde_io_amount){0};
		slot->listed = false;
	}
	sonde_channel_commit(sonde_own_channel(thread), complete, SONDE_DROPPED_SAMPLES);
	errno = saved;
}

static void choose_gap(sonde_io_state *state)
{
	state->gap = SONDE_MIN(LEAST_GAP + 2 * state->typical + state->moved / GAP_PART, GAP_MAX) << state->pacer.shift;
}

void sonde_io_begin_request(sonde_thread *thread)
{
	sonde_io_state *state = thread->io;

	state->typical = (state->typical * (REQUESTS - 1) + SONDE_MIN(state->moved, GAP_MAX)) / REQUESTS;
	state->moved = 0;
	choose_gap(state);
}

static zend_never_inline void begin_epoch(sonde_thread *thread, uint32_t epoch)
{
	sonde_io_state *state = thread->io;

	sonde_pacer_refill(&state->pacer, epoch, SONDE_LOAD(sonde_rate.budget), BURST, sonde_now());
	state->firsts = 0;
	choose_gap(state);
	if (sonde_channel_is_pressed(sonde_own_channel(thread))) {
		return;
	}
	sonde_io_settle(thread);
	if (SHARED_SLOTS + state->used == SONDE_IO_SLOTS) {
		memset(state->buckets, 0, sizeof(state->buckets));
		state->used = 0;
	}
}

static uint32_t shared_slot(sonde_sample_kind direction, sonde_io_kind kind)
{
	return 2 * kind + (direction == SONDE_SAMPLE_IO_WRITE);
}

static uint32_t home_of(uint64_t place)
{
	return (place >> 32) % (2 * SONDE_IO_SLOTS);
}

static io_slot *slot_of(sonde_io_state *state, uint64_t place, sonde_sample_kind direction, sonde_io_kind kind)
{
	uint32_t at = home_of(place);

	for (; state->buckets[at]; at = (at + 1) % SONDE_COUNT(state->buckets)) {
		if (state->slots[state->buckets[at]].place == place) {
			return &state->slots[state->buckets[at]];
		}
	}
	io_slot *slot = &state->slots[shared_slot(direction, kind)];
	if (SHARED_SLOTS + state->used < SONDE_IO_SLOTS && (state->pacer.shift == 0 || state->firsts++ < FIRSTS)) {
		state->buckets[at] = SHARED_SLOTS + state->used++;
		slot = &state->slots[state->buckets[at]];
		*slot = (io_slot){.place = place};
	}
	slot->direction = direction;
	slot->kind = kind;
	return slot;
}

static void hold_back(sonde_io_state *state, io_slot *slot, sonde_io_amount amount)
{
	slot->unsent.bytes += amount.bytes;
	slot->unsent.duration += amount.duration;
	slot->unsent.calls += amount.calls;
	if (!slot->listed) {
		slot->listed = true;
		state->listed[state->listed_count++] = slot - state->slots;
	}
}

/* A call that `stands_alone` is sure to be sampled, so it says nothing about the others. */
static zend_never_inline void sample(sonde_thread *thread, io_slot *slot, sonde_io_amount amount, bool stands_alone)
{
	sonde_io_state *state = thread->io;
	sonde_channel *channel = sonde_own_channel(thread);
	bool is_point = !stands_alone || !slot->has_stack;
	int saved = errno;

	if (is_point) {
		/* The bytes before the point are the last stack's, or large calls would get less than their share. */
		uint64_t before = slot->has_stack && slot->left < amount.bytes ? slot->left : 0, gap = state->gap;
		int64_t part = before ? (int64_t) ((double) amount.duration * (double) before / (double) amount.bytes) : 0;

		hold_back(state, slot, (sonde_io_amount){before, part, 0});
		amount.bytes -= before;
		amount.duration -= part;
		/* A random gap cannot fall into step with a loop. */
		gap = gap / 2 + sonde_random_next(&thread->random) % gap;
		slot->left = stands_alone ? gap : gap - SONDE_MIN(gap, amount.bytes);
		slot->stack_epoch = state->pacer.epoch;
	}
	/* Stacks leave half of the ring to the counts. */
	bool sent = false;
	if (!sonde_channel_is_pressed(channel) && (!is_point || put_unsent(thread, slot))) {
		int64_t cpu = sonde_channel_start_timing(channel);

		sent = sonde_thread_put_place(thread) &&
			put(thread, slot, is_point ? SONDE_IO_NEW_STACK : SONDE_IO_OWN_STACK, amount);
		sonde_channel_commit(channel, true, SONDE_DROPPED_SAMPLES);
		sonde_channel_pay(channel, &state->pacer, SONDE_LOAD(sonde_rate.budget), sonde_channel_stop_timing(cpu));
	}
	slot->has_stack |= sent;
	choose_gap(state);
	if (!sent) {
		hold_back(state, slot, amount);
	}
	errno = saved;
}

static zend_never_inline void add(
	uint64_t place, sonde_sample_kind direction, sonde_io_kind kind, uint64_t bytes, int64_t duration)
{
	sonde_thread *thread = sonde_current;
	sonde_io_state *state = thread->io;
	uint32_t epoch = sonde_thread_epoch(thread);

	if (sonde_pacer_needs_refill(&state->pacer, epoch)) {
		begin_epoch(thread, epoch);
	}
	io_slot *slot = slot_of(state, place, direction, kind);
	sonde_io_amount amount = {bytes, duration, 1};
	bool stands_alone = 2 * bytes >= state->gap || duration >= SLOW_CALL << state->pacer.shift;

	if (stands_alone || bytes >= slot->left || epoch - slot->stack_epoch > LIFE_IN_EPOCHS) {
		sample(thread, slot, amount, stands_alone);
	} else {
		slot->left -= bytes;
		hold_back(state, slot, amount);
	}
}

void sonde_io_add(sonde_sample_kind direction, sonde_io_kind kind, uint64_t bytes, int64_t duration)
{
	sonde_thread *thread = sonde_current;

	if (!thread || !SONDE_LOAD(thread->feed.request)) {
		return;
	}
	sonde_io_state *state = thread->io;
	uint64_t place = (sonde_callers_hash(CALLERS) + shared_slot(direction, kind)) | (uint64_t) 1 << 63;
	io_slot *slot = &state->slots[state->buckets[home_of(place)]];

	state->moved += bytes;
	/* The usual case of add(). */
	if (slot->place == place && slot->listed && bytes < slot->left && 2 * bytes < state->gap && duration < SLOW_CALL &&
		state->pacer.epoch == sonde_thread_epoch(thread)) {
		slot->left -= bytes;
		hold_back(state, slot, (sonde_io_amount){bytes, duration, 1});
	} else {
		add(place, direction, kind, bytes, duration);
	}
}
