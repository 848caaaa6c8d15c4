#include "operations.h"

/* So many calls of a shape in a request are each traced to their stack. Of the later ones, one in SKIPS / 2 is, at
 * random, and the others go where the one before them went. */
#define TRACED_CALLS 1024
#define SKIPS 16
/* A call that took so long is traced in any case. */
#define SLOW_CALL SONDE_MS
/* At this call in a request, a shape has begun to repeat. */
#define REPEATS 8

typedef struct sonde_operations_state {
	sonde_operation_counts counts;
} sonde_operations_state;

const sonde_state_layout sonde_operations_layout = {SONDE_STATE_AT(operations)};

/* A transfer may end far from where it began, when it is too late to find its stack. */
static sonde_call_priority priority_of(const sonde_shape *shape)
{
	if (shape->calls == REPEATS) {
		return SONDE_CALL_URGENT;
	}
	return shape->message.kind == SONDE_OPERATION_HTTP ? SONDE_CALL_SLOW : SONDE_CALL_ROUTINE;
}

sonde_call sonde_call_start(sonde_shape *shape)
{
	sonde_thread *thread = sonde_current;

	if (!thread || !shape) {
		return (sonde_call){0};
	}
	uint64_t request = SONDE_LOAD(thread->feed.request);
	sonde_site site = sonde_last_site(shape);

	sonde_long_wait_end(&thread->feed.long_wait);
	if (shape->request != request) {
		shape->request = request;
		shape->calls = shape->skips = 0;
	}
	if (shape->skips > 0 && sonde_site_holds(thread, site)) {
		shape->skips--;
	} else {
		shape->calls += shape->calls < TRACED_CALLS;
		shape->skips = shape->calls == TRACED_CALLS ? sonde_random_next(&thread->random) % SKIPS : 0;
		site = sonde_site_here(thread, shape, site, priority_of(shape));
		sonde_keep_last_site(shape, site);
	}
	return (sonde_call){shape, site, sonde_now()};
}

sonde_call sonde_call_start_uncounted(sonde_shape *shape)
{
	sonde_thread *thread = sonde_current;

	if (!thread || !shape) {
		return (sonde_call){0};
	}
	sonde_call call = {shape, sonde_last_site(shape)};

	if (shape->skips == 0 || shape->request != SONDE_LOAD(thread->feed.request) ||
		!sonde_site_holds(thread, call.site)) {
		call.site = sonde_site_here(thread, shape, call.site, SONDE_CALL_ROUTINE);
	}
	call.start = sonde_now();
	return call;
}

/* `in_place` says that the stack is still that of the call's start. */
static zend_always_inline void finish(
	uint64_t request, sonde_call *call, int64_t end, sonde_outcome outcome, bool in_place)
{
	sonde_thread *thread = sonde_current;

	if (!request || !call->shape) {
		return;
	}
	bool slow = outcome.duration >= SLOW_CALL;
	if (slow) {
		sonde_long_wait_end(&thread->feed.long_wait);
	}
	bool deserves_own_site = in_place && slow && (call->site.guessed || !call->site.key);
	if (UNEXPECTED(deserves_own_site || !sonde_site_holds(thread, call->site))) {
		call->site = sonde_site_here(thread, call->shape, call->site, slow ? SONDE_CALL_SLOW : SONDE_CALL_ROUTINE);
	}
	call->site.guessed = false;
	if (in_place || request == sonde_running_request_id()) {
		thread->operations->counts.by_kind[call->shape->message.kind] += outcome.count;
	}
	sonde_site_add(thread, call->site,
		&(sonde_run){{call->start, request}, end, SONDE_MAX(outcome.duration, 0), outcome.count, outcome.errors});
}

void sonde_call_finish(sonde_call *call, int64_t end, sonde_outcome outcome)
{
	sonde_call_finish_in(sonde_running_request_id(), call, end, outcome);
}

void sonde_call_finish_in(uint64_t request, sonde_call *call, int64_t end, sonde_outcome outcome)
{
	finish(request, call, end, outcome, false);
}

/* Coroutines that switch unannounced end their calls in any order. So once the outermost has ended, none comes back. */
void sonde_call_leave(uint64_t outer)
{
	if (sonde_call_is_entered()) {
		SONDE_STORE(sonde_current->operation, outer);
	}
}

void sonde_call_end(sonde_call *call, uint64_t outer, uint32_t count, bool failed)
{
	int64_t now = sonde_now();

	sonde_call_leave(outer);
	finish(sonde_running_request_id(), call, now, (sonde_outcome){count, failed, now - call->start}, true);
	sonde_shape_release(call->shape);
}

sonde_operation_counts *sonde_operations_counts(const sonde_thread *thread)
{
	return &thread->operations->counts;
}
