#include "retained.h"
#include "engine/heap_hook.h"
#include "heap.h"
#include "leak_watch.h"
#include "recording/confinement.h"
#include "recording/copy.h"
#include "recording/log.h"
#include "recording/room.h"
#include "recording/signs.h"
#include "retainers/retainers.h"
#include "settings/settings.h"

#include "SAPI.h"
#include "php_globals.h"

#include <errno.h>

#define DEATH_GAP (60 * SONDE_SECOND)
/* A heap that has grown by this part since its last copy gets another when the script ends. */
#define FINAL_GROWTH_PARTS 32

typedef struct sonde_retained_state {
	int64_t answered; /* the last question */
	/* The rest is about the heap of one of PHP's requests. */
	struct {
		bool is_live; /* a visitor may be waiting for it */
		sonde_leak_watch watch;
		size_t script_next; /* the size at which a script without jobs is copied, or 0 */
		size_t copied; /* at this size, last */
		/* Once it has been copied for growth. The engine frees the cache as soon as the script has run, with all its
		 * globals still there, and gives no other notice so early. */
		const zend_op_array *script;
		const void *script_cache;
	} heap;
} sonde_retained_state;

const sonde_state_layout sonde_retained_layout = {SONDE_STATE_AT(retained)};

/* Of the process; a forked child keeps its parent's. */
static _Atomic int64_t outside_at_start, last_death;

static bool is_on(void)
{
	return sonde_settings.probes & SONDE_PROBE_RETAINED;
}

static bool is_only_thread(sonde_thread *thread)
{
	return atomic_load(&sonde_own_channel(thread)->writer->feeds) == &thread->feed && !thread->feed.next;
}

static uint32_t slot_of(void *thread, const void *block)
{
	return sonde_heap_slot_of(thread, block);
}

typedef struct {
	sonde_thread *thread;
	sonde_retention_cause cause;
} task;

/* In the copy. Other threads' heaps would pass for memory outside this one. */
static void look(sonde_retention *result, void *argument)
{
	const task *given = argument;
	sonde_thread *thread = given->thread;
	int64_t all = sonde_anonymous_memory(), before = SONDE_LOAD(outside_at_start);
	int64_t ours = (int64_t) sonde_resident_memory(thread, thread->mapped);

	sonde_current = NULL;
	if (given->cause == SONDE_CAUSE_LIMIT && !sonde_signs_take_turn(sonde_settings.dir, DEATH_GAP)) {
		sonde_confinement_leave(SONDE_COPY_OUT_OF_TURN);
	}
	sonde_confinement_seal();
	int64_t heap =
		(int64_t) sonde_retainers_find(result, (sonde_samples){slot_of, thread}, thread->retained->heap.script);
	result->outside = all >= 0 && before > 0 && is_only_thread(thread) ? SONDE_MAX(all - ours - heap - before, 0) : -1;
}

bool sonde_retained_take(sonde_thread *thread, sonde_retention_cause cause)
{
	sonde_channel *channel = sonde_own_channel(thread);
	int saved = errno;

	if (!is_on() || !channel->writer->thread.running) {
		return false;
	}
	sonde_copy *copy = sonde_copy_claim();
	if (!copy) {
		sonde_log_note(SONDE_LOG_WARNING, NULL,
			"a snapshot of who keeps the memory was skipped, since %d were under way", SONDE_COPIES_MAX);
		errno = saved;
		return false;
	}
	copy->cause = cause;
	copy->moment = sonde_heap_moment(thread);
	thread->retained->heap.copied = copy->moment.used;
	if (sonde_heap_is_mappable()) {
		/* At worst the program rewrites every page meanwhile, also of other threads' heaps and of libc's. The copy's
		 * own tables take a part more. */
		int64_t heap = (int64_t) zend_memory_usage(true), all = sonde_anonymous_memory();
		sonde_copy_start(copy, SONDE_MAX(all, heap) + heap / 4, look, &(task){thread, cause});
	} else {
		sonde_copy_refuse(copy, SONDE_COPY_OTHER_ALLOCATOR);
	}
	bool started = copy->pause > 0;
	sonde_channel_put_reserved(channel, SONDE_OP_COPY, sonde_copy_number(copy), 0, NULL);
	sonde_channel_commit(channel, true, SONDE_DROPPED_EVENTS);
	sonde_wakeup_send(&channel->writer->thread.wakeup);
	errno = saved;
	return started;
}

static void take_for_growth(sonde_thread *thread)
{
	sonde_retained_state *state = thread->retained;
	const zend_execute_data *bottom = EG(current_execute_data);

	sonde_retained_take(thread, SONDE_CAUSE_GROWTH);
	while (bottom && bottom->prev_execute_data) {
		bottom = bottom->prev_execute_data;
	}
	const zend_function *script = bottom && ZEND_CALL_KIND(bottom) == ZEND_CALL_TOP_CODE ? bottom->func : NULL;
	bool is_hooked = sonde_settings.probes & (SONDE_PROBE_ALLOC | SONDE_PROBE_HEAP);
	if (is_hooked && script && !state->heap.script && (script->common.fn_flags & ZEND_ACC_HEAP_RT_CACHE)) {
		state->heap.script = &script->op_array;
		state->heap.script_cache = ZEND_MAP_PTR(script->op_array.run_time_cache);
		sonde_heap_pass_filter(thread, state->heap.script_cache);
	}
}

/* A resize of nothing comes here too, as NULL. */
void sonde_retained_freeing(sonde_thread *thread, const void *block)
{
	sonde_retained_state *state = thread->retained;

	if (UNEXPECTED(block == state->heap.script_cache) && block) {
		if (zend_memory_usage(false) > state->heap.copied + state->heap.copied / FINAL_GROWTH_PARTS) {
			sonde_retained_take(thread, SONDE_CAUSE_GROWTH);
		}
		state->heap.script = state->heap.script_cache = NULL;
	}
}

/* The last question stays in sight while the writer is parked or stuck. */
static bool is_asked(sonde_thread *thread)
{
	const sonde_retained_state *state = thread->retained;
	int64_t question = SONDE_LOAD(sonde_own_channel(thread)->writer->question);

	return question && question != state->answered && (!state->heap.is_live || (question & SONDE_ASKED_BY_PID)) &&
		question > sonde_clock(CLOCK_REALTIME);
}

static void answer(sonde_thread *thread)
{
	if (is_asked(thread)) {
		thread->retained->answered = SONDE_LOAD(sonde_own_channel(thread)->writer->question);
		sonde_retained_take(thread, SONDE_CAUSE_COMMAND);
	}
}

static bool has_script_doubled(const sonde_retained_state *state)
{
	return state->heap.script_next && zend_memory_usage(false) >= state->heap.script_next;
}

/* The compiler's and the shutdown's structures are half built for long, so those are let finish. */
static void before_allocation(void)
{
	sonde_thread *thread = sonde_own_thread();

	if (!thread || CG(in_compilation) || (EG(flags) & EG_FLAGS_IN_SHUTDOWN)) {
		return;
	}
	if (has_script_doubled(thread->retained)) {
		thread->retained->heap.script_next = 2 * zend_memory_usage(false);
		take_for_growth(thread);
	}
	answer(thread);
}

/* The block that is being allocated is in no value yet, and one that was resized has left a pointer dangling. */
void sonde_retained_allocating(sonde_thread *thread)
{
	if (UNEXPECTED(has_script_doubled(thread->retained) || is_asked(thread))) {
		sonde_heap_hook_call_before_next(before_allocation);
	}
}

void sonde_retained_begin(sonde_thread *thread)
{
	sonde_retained_state *state = thread->retained;

	memset(&state->heap, 0, sizeof(state->heap));
	state->heap.is_live = SG(request_info).request_method != NULL;
	state->heap.script_next = is_on() && !state->heap.is_live ? sonde_settings.script_snapshots : 0;
	if (is_on() && !SONDE_LOAD(outside_at_start)) {
		SONDE_STORE(outside_at_start, SONDE_MAX(sonde_anonymous_memory() - (int64_t) zend_memory_usage(false), -1));
	}
}

void sonde_retained_become_script(sonde_thread *thread)
{
	thread->retained->heap.is_live = false;
}

void sonde_retained_begin_job(sonde_thread *thread)
{
	thread->retained->heap.script_next = 0;
	answer(thread);
}

void sonde_retained_end_job(sonde_thread *thread)
{
	sonde_retained_state *state = thread->retained;

	if (is_on() && !state->heap.is_live &&
		sonde_leak_watch_add(
			&state->heap.watch, zend_memory_usage(false), zend_hash_num_elements(&EG(included_files)))) {
		take_for_growth(thread);
	}
	answer(thread);
}

/* The copy asks the spool whether it is this process's turn, since a request must not wait for the disk. */
void sonde_retained_at_limit(sonde_thread *thread)
{
	sonde_retained_state *state = thread->retained;
	int64_t now = sonde_now(), last = SONDE_LOAD(last_death);

	if ((!last || now - last >= DEATH_GAP) && atomic_compare_exchange_strong(&last_death, &last, now)) {
		sonde_retained_take(thread, SONDE_CAUSE_LIMIT);
	}
	state->heap.script = state->heap.script_cache = NULL;
}
