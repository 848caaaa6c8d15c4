#include "sites.h"
#include "engine/arguments.h"
#include "engine/callers.h"
#include "rate.h"

#include <errno.h>

/* So many new sites in a row get their stacks, and as many more if they are urgent. */
#define BURST 1024
/* The rest of the burst is for stacks that differ in their lines, which matters more than a hook's name. */
#define NAMED_BURST (BURST / 2)
#define LEAST_RATE 100U
/* A stack is known by addresses, which other code may come to have. So it is taken again after about a minute. */
#define LIFE_IN_EPOCHS 120
/* Looking at a stack's names costs so many times what its addresses do. */
#define NAMES_EFFORT 3
/* The pacer counts tracing in these, and allows so many for each sample of the budget: 2% of the time at 100 Hz. */
#define TRACING_UNIT (10 * SONDE_US)
#define TRACING_UNITS 20
#define TRACING_BURST 4096
/* Bits of a site's key. The first keeps it from being 0. */
#define IN_USE 1U
#define WITH_NAMES 2U

const sonde_state_layout sonde_sites_layout = {SONDE_STATE_AT(sites)};

/* A run that the ring has no room for stays open, so nothing is ever lost from the totals. */
static bool put_run(sonde_thread *thread, uint32_t slot)
{
	sonde_sites_state *state = thread->sites;

	if (state->slots[slot].unsent &&
		sonde_channel_put(
			sonde_own_channel(thread), SONDE_OP_RUN, slot, &state->runs[slot], sizeof(sonde_run), SONDE_NO_TEXT)) {
		state->slots[slot].unsent = false;
	}
	return !state->slots[slot].unsent;
}

static void commit(sonde_thread *thread)
{
	int saved = errno;

	sonde_channel_commit(sonde_own_channel(thread), true, SONDE_DROPPED_SAMPLES);
	errno = saved;
}

void sonde_sites_settle(sonde_thread *thread)
{
	sonde_sites_state *state = thread->sites;
	uint32_t kept = 0;

	if (state->open_count == 0) {
		return;
	}
	for (uint32_t i = 0; i < state->open_count; i++) {
		uint32_t slot = state->open[i];
		if ((state->slots[slot].listed = !put_run(thread, slot))) {
			state->open[kept++] = slot;
		}
	}
	commit(thread);
	state->open_count = kept;
	SONDE_STORE(thread->feed.open_runs, kept ? state->runs : NULL);
}

void sonde_site_open_run(sonde_thread *thread, uint32_t slot, sonde_stamp stamp)
{
	sonde_sites_state *state = thread->sites;
	sonde_channel *channel = sonde_own_channel(thread);
	sonde_run *run = &state->runs[slot];

	if (state->slots[slot].unsent) {
		if ((run->stamp.request == stamp.request && sonde_channel_is_pressed(channel)) || !put_run(thread, slot)) {
			return;
		}
		commit(thread);
	} else if (state->open_count == 0) {
		/* Runs are sent before the labels change, so the ring's are those of every open run. */
		sonde_channel_put_labels(channel, SONDE_LOAD(thread->labels));
		commit(thread);
		atomic_store_explicit(&thread->feed.open_runs, state->runs, memory_order_release);
	}
	if (!state->slots[slot].listed) {
		state->open[state->open_count++] = slot;
	}
	state->slots[slot].unsent = state->slots[slot].listed = true;
	SONDE_PUBLISH(run->stamp.time, stamp.time);
	SONDE_PUBLISH(run->stamp.request, stamp.request);
}

static uint32_t rate(void)
{
	return SONDE_MAX(SONDE_LOAD(sonde_rate.budget), LEAST_RATE);
}

static int64_t spent(sonde_thread *thread)
{
	sonde_sites_state *state = thread->sites;
	uint32_t epoch = sonde_thread_epoch(thread);
	int64_t refund = (int64_t) (epoch - state->epoch) * rate() / 2;

	state->epoch = epoch;
	return state->spent = SONDE_MAX(state->spent - refund, 0);
}

static bool can_afford(sonde_thread *thread, bool urgent)
{
	sonde_channel *channel = sonde_own_channel(thread);

	/* A burst of other probes' stacks fills half of the ring. */
	return urgent ? spent(thread) < 2 * BURST && sonde_ring_used(channel->ring) <= channel->room / 4 * 3
				  : spent(thread) < BURST && !sonde_channel_is_pressed(channel);
}

/* A flood of shapes that come only once does not displace those that recur. */
static uint32_t spare_slot(sonde_sites_state *state)
{
	for (;;) {
		uint32_t slot = SONDE_OPERATION_KINDS + state->hand++ % (SONDE_SITE_SLOTS - SONDE_OPERATION_KINDS);
		if (!state->slots[slot].recurred) {
			return slot;
		}
		state->slots[slot].recurred = false;
	}
}

static bool define(sonde_thread *thread, const sonde_shape *shape, sonde_site site)
{
	sonde_channel *channel = sonde_own_channel(thread);
	struct sonde_site_slot *slot = &thread->sites->slots[site.slot];
	int saved = errno;
	int64_t cpu = sonde_channel_start_timing(channel);
	channel->walker.without_arguments = !(site.key & WITH_NAMES);
	bool defined = put_run(thread, site.slot) && sonde_thread_put_place(thread) &&
		sonde_channel_put(
			channel, SONDE_OP_SITE, site.slot, &shape->message, sonde_shape_size(&shape->message), SONDE_NO_TEXT);

	channel->walker.without_arguments = false;
	commit(thread);
	thread->sites->spent += sonde_channel_price(channel, rate(), sonde_channel_stop_timing(cpu));
	if (defined) {
		slot->key = site.key;
		slot->epoch = sonde_thread_epoch(thread);
	}
	errno = saved;
	return defined;
}

static void put_first(uint16_t *bucket, int way, uint32_t slot)
{
	for (; way > 0; way--) {
		bucket[way] = bucket[way - 1];
	}
	bucket[0] = slot;
}

static uint16_t *bucket_of(sonde_sites_state *state, uint64_t key)
{
	return state->buckets[(key >> 32) % SONDE_COUNT(state->buckets)];
}

static bool is_usable(const sonde_thread *thread, sonde_site site)
{
	return site.key && sonde_site_holds(thread, site);
}

static sonde_site stand_in(const sonde_thread *thread, const sonde_shape *shape, sonde_site otherwise)
{
	return is_usable(thread, otherwise) ? (sonde_site){otherwise.key, otherwise.slot}
										: (sonde_site){0, shape->message.kind};
}

/* Gives the site its slot, if it has one. */
static zend_always_inline bool recall(sonde_thread *thread, const sonde_shape *shape, sonde_site *site)
{
	sonde_sites_state *state = thread->sites;
	uint16_t *bucket = bucket_of(state, site->key);

	for (int way = 0; way < SONDE_SITE_WAYS; way++) {
		site->slot = bucket[way];
		if (sonde_site_holds(thread, *site)) {
			if (UNEXPECTED(sonde_thread_epoch(thread) - state->slots[site->slot].epoch > LIFE_IN_EPOCHS) &&
				can_afford(thread, false)) {
				define(thread, shape, *site);
			}
			state->slots[site->slot].recurred = true;
			put_first(bucket, way, site->slot);
			return true;
		}
	}
	return false;
}

/* Also draws the next gap, which is random so that it cannot fall into step with a loop. */
static zend_never_inline void pace_tracing(sonde_thread *thread)
{
	sonde_sites_state *state = thread->sites;
	uint32_t epoch = sonde_thread_epoch(thread);

	if (sonde_pacer_needs_refill(&state->tracing, epoch)) {
		sonde_pacer_refill(&state->tracing, epoch, TRACING_UNITS * rate(), TRACING_BURST, sonde_now());
	}
	sonde_pacer_spend(&state->tracing, state->effort / TRACING_UNIT, false);
	state->effort %= TRACING_UNIT;
	state->untraced = sonde_random_next(&thread->random) % ((2U << state->tracing.shift) - 1);
}

static zend_always_inline sonde_site trace(
	sonde_thread *thread, const sonde_shape *shape, sonde_site otherwise, bool urgent)
{
	sonde_sites_state *state = thread->sites;
	sonde_fingerprint stack = sonde_callers_fingerprint(&sonde_own_channel(thread)->walker);
	uint64_t addresses = sonde_mix(shape->message.hash, stack.hash);
	sonde_site site = {addresses | IN_USE | WITH_NAMES};

	state->effort += stack.effort;
	if (recall(thread, shape, &site)) {
		return site;
	}
	/* Addresses do not tell hooks or templates apart. A stack with one is never kept under that first key, so only such
	 * stacks, and new ones, come here. */
	uint64_t names = sonde_arguments_fingerprint(&thread->vm);
	state->effort += NAMES_EFFORT * stack.effort;
	if (names) {
		site.key = sonde_mix(addresses, names) | IN_USE | WITH_NAMES;
		if (recall(thread, shape, &site)) {
			return site;
		}
	}
	if (names && spent(thread) >= NAMED_BURST) {
		site.key = (addresses | IN_USE) & ~(uint64_t) WITH_NAMES;
		if (recall(thread, shape, &site)) {
			return site;
		}
	}
	if (can_afford(thread, urgent || !is_usable(thread, otherwise))) {
		site.slot = spare_slot(state);
		if (define(thread, shape, site)) {
			put_first(bucket_of(state, site.key), SONDE_SITE_WAYS - 1, site.slot);
			return site;
		}
	}
	return stand_in(thread, shape, otherwise);
}

static zend_never_inline bool skips(sonde_thread *thread, sonde_site otherwise)
{
	sonde_sites_state *state = thread->sites;

	/* A gap that was drawn in a flood would outlast it. A shape's text is lost if it gets no site at all. */
	if (state->tracing.epoch != sonde_thread_epoch(thread) ||
		(!is_usable(thread, otherwise) && can_afford(thread, true))) {
		return false;
	}
	state->untraced--;
	return true;
}

sonde_site sonde_site_here(
	sonde_thread *thread, const sonde_shape *shape, sonde_site otherwise, sonde_call_priority priority)
{
	sonde_sites_state *state = thread->sites;

	if (UNEXPECTED(state->untraced > 0) && priority == SONDE_CALL_ROUTINE && skips(thread, otherwise)) {
		sonde_site last = stand_in(thread, shape, otherwise);
		return (sonde_site){last.key, last.slot, true};
	}
	sonde_site site = trace(thread, shape, otherwise, priority == SONDE_CALL_URGENT);
	if (UNEXPECTED(state->effort >= TRACING_UNIT || state->tracing.shift > 0)) {
		pace_tracing(thread);
	}
	return site;
}
