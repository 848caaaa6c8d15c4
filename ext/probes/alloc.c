#include "alloc.h"
#include "engine/heap_hook.h"
#include "engine/small_blocks.h"
#include "heap.h"
#include "rate.h"
#include "retained.h"
#include "settings/settings.h"

#include <errno.h>

/* The hook's countdown stays below this, so every block of this size is seen. Such blocks are sampled apart, and a
 * growing array still shows when a flood of small blocks has stretched their interval. */
#define LARGE (32 << 10)
/* The least interval at 100 Hz. A finer rate shortens it in proportion. */
#define USUAL_INTERVAL (128 << 10)
#define FINEST_INTERVAL (4 << 10)
/* With sonde.alloc_interval set, little but a writer that falls behind stretches it. */
#define FIXED_BUDGET 200000

typedef struct sonde_alloc_state {
	sonde_pacer small, large;
	double interval; /* for small blocks, in force for the gap that is running */
	size_t banked; /* the part of that gap beyond the hook's countdown */
	double weight; /* the inverse of the chance that this request was hooked */
	size_t highest; /* the heap's size at any sample since it was last reset */
	bool hooked;
} sonde_alloc_state;

const sonde_state_layout sonde_alloc_layout = {SONDE_STATE_AT(alloc)};

void sonde_alloc_count(sonde_thread *thread)
{
#ifdef SONDE_DEBUG_STATS
	uint64_t allocations, bytes;
	sonde_heap_hook_take_totals(&allocations, &bytes);
	SONDE_ADD(thread->feed.counters[SONDE_EXACT_ALLOCATIONS], allocations);
	SONDE_ADD(thread->feed.counters[SONDE_EXACT_BYTES], bytes);
#endif
}

static double interval_of(const sonde_pacer *pacer)
{
	uint64_t least = sonde_settings.alloc_interval;

	if (!least) {
		least = SONDE_MAX(USUAL_INTERVAL * 100 / SONDE_MAX(SONDE_LOAD(sonde_rate.budget), 100), FINEST_INTERVAL);
	}
	return (double) least * (double) (1ULL << pacer->shift);
}

/* Where only a share of the requests is hooked, the rate falls as that of time samples does. */
static uint32_t samples_per_second(sonde_thread *thread)
{
	int64_t stride = thread->alloc->weight > 1 ? SONDE_LOAD(thread->feed.stride) : 0;

	if (sonde_settings.alloc_interval) {
		return FIXED_BUDGET;
	}
	return stride ? SONDE_SECOND / stride : SONDE_LOAD(sonde_rate.budget);
}

static void refill(sonde_thread *thread)
{
	uint32_t rate = samples_per_second(thread);
	uint32_t epoch = sonde_thread_epoch(thread), burst = SONDE_MAX(rate, SONDE_PACER_RUN);
	int64_t now = sonde_now();

	sonde_pacer_refill(&thread->alloc->small, epoch, rate, burst, now);
	sonde_pacer_refill(&thread->alloc->large, epoch, rate, burst, now);
	sonde_alloc_count(thread);
}

/* The gaps have no memory, so drawing a new one at any time adds no bias. */
static size_t draw_gap(sonde_thread *thread)
{
	thread->alloc->interval = interval_of(&thread->alloc->small);
	double gap = thread->alloc->interval * sonde_random_exponential(&thread->random);
	return (size_t) SONDE_MIN(gap, 0x1p62);
}

static size_t arm(sonde_alloc_state *alloc, size_t gap)
{
	size_t countdown = SONDE_MIN(gap, LARGE - 1);
	alloc->banked = gap - countdown;
	return countdown;
}

static void sample(sonde_thread *thread, sonde_pacer *pacer, void *block, size_t size, size_t fresh, double chance)
{
	sonde_channel *channel = sonde_own_channel(thread);
	double weight = sonde_settings.probes & SONDE_PROBE_ALLOC ? thread->alloc->weight / chance : 0;
	size_t footprint = sonde_block_footprint(size);
	int saved = errno;
	int64_t cpu = sonde_channel_start_timing(channel);
	sonde_alloc_message message = {
		.stamp = sonde_thread_stamp(thread),
		.bytes = (double) fresh * weight,
		.blocks = weight,
		.live_bytes = (double) footprint / chance,
		.size = footprint,
		.used = zend_memory_usage(false),
	};

	thread->alloc->highest = SONDE_MAX(thread->alloc->highest, message.used);
	uint32_t slot = sonde_heap_admit(thread, block, &message.live_bytes);
	bool sent = sonde_thread_put_place(thread) &&
		sonde_channel_put(channel, SONDE_OP_ALLOC, slot, &message, sizeof(message), SONDE_NO_TEXT);
	if (sent && slot != SONDE_NO_HEAP_SLOT) {
		sonde_heap_track(thread, slot, block, message.live_bytes);
	}
	sonde_channel_commit(channel, sent, SONDE_DROPPED_SAMPLES);
	sonde_channel_pay(channel, pacer, samples_per_second(thread), sonde_channel_stop_timing(cpu));
	errno = saved;
}

static zend_never_inline size_t weigh(sonde_thread *thread, void *block, size_t size, size_t fresh, size_t left)
{
	sonde_alloc_state *alloc = thread->alloc;
	size_t gap = alloc->banked + left;
	bool spent = false;

	if (size >= LARGE) {
		double chance = sonde_chance_within((double) size / interval_of(&alloc->large));
		if (sonde_random_unit(&thread->random) <= chance) {
			sample(thread, &alloc->large, block, size, fresh, chance);
		}
	} else if ((spent = size > gap)) {
		sample(thread, &alloc->small, block, size, fresh, sonde_chance_within((double) size / alloc->interval));
	} else {
		gap -= size;
	}

	if (alloc->small.epoch != sonde_thread_epoch(thread)) {
		refill(thread);
		spent = true;
	}
	sonde_retained_allocating(thread);
	return arm(alloc, spent ? draw_gap(thread) : gap);
}

/* Opcodes such as concatenation allocate without saving their line. This stays small, to find it in its register. */
static size_t reached(void *block, size_t size, size_t fresh, size_t left)
{
	const zend_op *opline = sonde_vm_opline_here();
	sonde_thread *thread = sonde_own_thread();
	if (!thread) {
		return LARGE - 1;
	}
	SONDE_STORE(thread->vm.allocating_opline, opline);
	size_t countdown = weigh(thread, block, size, fresh, left);
	SONDE_STORE(thread->vm.allocating_opline, NULL);
	return countdown;
}

static void freeing(void *block)
{
	sonde_thread *thread = sonde_own_thread();
	if (thread) {
		sonde_retained_freeing(thread, block);
		sonde_heap_untrack(thread, block);
	}
}

void sonde_alloc_begin(sonde_thread *thread, double share, bool is_script)
{
	static const sonde_heap_watcher watcher = {reached, freeing};
	sonde_alloc_state *alloc = thread->alloc;

	alloc->weight = 1 / share;
	if (sonde_pacer_needs_refill(&alloc->small, sonde_thread_epoch(thread))) {
		refill(thread);
	}
	alloc->hooked = true;
	sonde_heap_begin(thread, is_script);
	sonde_heap_hook_install(&watcher, sonde_heap_filter(thread), arm(alloc, draw_gap(thread)));
}

void sonde_alloc_end(sonde_thread *thread)
{
	sonde_heap_hook_remove();
	sonde_heap_end(thread);
	sonde_alloc_count(thread);
	thread->alloc->hooked = false;
}

void sonde_alloc_begin_job(sonde_thread *thread)
{
	/* A worker that a web server started, as FrankenPHP does, is hooked whatever its draw was. */
	if (!thread->alloc->hooked && (sonde_settings.probes & (SONDE_PROBE_ALLOC | SONDE_PROBE_HEAP)) &&
		!(EG(flags) & EG_FLAGS_IN_SHUTDOWN)) {
		sonde_alloc_begin(thread, 1, true);
	}
	thread->alloc->weight = 1;
}

void sonde_alloc_inherit(sonde_thread *thread, const sonde_thread *parent)
{
	if (parent->alloc->hooked) {
		sonde_alloc_begin(thread, 1 / parent->alloc->weight, true);
	}
}

bool sonde_alloc_is_hooked(const sonde_thread *thread)
{
	return thread->alloc->hooked;
}

void sonde_alloc_reset_peak(sonde_thread *thread)
{
	thread->alloc->highest = zend_memory_usage(false);
}

size_t sonde_alloc_peak(const sonde_thread *thread)
{
	return thread->alloc->highest;
}
