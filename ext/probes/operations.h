/* Counts and times calls to databases, services, locks and the like. PHP thread, outside signal handlers. Nothing here
 * changes errno, allocates from PHP's heap or runs PHP code. */
#ifndef SONDE_OPERATIONS_H
#define SONDE_OPERATIONS_H

#include "settings/settings.h"
#include "sites.h"

extern const sonde_state_layout sonde_operations_layout;

/* A plain value that nothing points to, so it may be copied, and kept across fibers, jobs and forks. Whoever keeps one
 * beyond its wrapper must hold its shape. With a NULL shape, all that follows does nothing. */
typedef struct {
	sonde_shape *shape;
	sonde_site site;
	int64_t start;
} sonde_call;

typedef struct {
	uint32_t count; /* 0 for more time of a call that is counted already, as in fetching its rows */
	uint32_t errors;
	int64_t duration;
} sonde_outcome;

/* Whether this thread's calls are watched. Between two jobs they are too, but finishing one adds nothing. */
static inline bool sonde_operations_are_on(void)
{
	return sonde_current && (sonde_settings.probes & SONDE_PROBE_OPERATIONS);
}

/* 0 if none runs on this thread. */
static inline uint64_t sonde_running_request_id(void)
{
	return sonde_current ? SONDE_LOAD(sonde_current->feed.request) : 0;
}

/* Takes the running stack for the call's site, and reads the clock. */
sonde_call sonde_call_start(sonde_shape *shape);
/* The same for work that comes before the calls, such as preparing a statement. No later call is taken to share its
 * site. */
sonde_call sonde_call_start_uncounted(sonde_shape *shape);
/* Adds to the running request. The call lasted until `end`. It may be finished again, with more time. */
void sonde_call_finish(sonde_call *call, int64_t end, sonde_outcome outcome);
/* The same for a request that may be suspended. */
void sonde_call_finish_in(uint64_t request, sonde_call *call, int64_t end, sonde_outcome outcome);

/* Time samples carry the call from here until sonde_call_leave() gets the result. Calls nest. */
static inline uint64_t sonde_call_enter(const sonde_call *call)
{
	sonde_thread *thread = sonde_current;
	uint64_t outer = thread ? SONDE_LOAD(thread->operation) : 0;

	if (thread && call->shape) {
		/* After the site's definition, which the sampler's samples will refer to. */
		uint64_t word = sonde_operation_word(&call->shape->message, call->site.slot);
		atomic_store_explicit(&thread->operation, word, memory_order_release);
	}
	return outer;
}

void sonde_call_leave(uint64_t outer);

/* Whether this fiber has entered a call. The traffic of a client that is counted is no operation of its own. */
static inline bool sonde_call_is_entered(void)
{
	return sonde_current && SONDE_LOAD(sonde_current->operation);
}

/* Runs a statement as `count` calls, which have failed if the expression `failed` is true after it, or on a bailout.
 * `call` is a local sonde_call. The statement must not return or jump, and may free whatever held the shape. */
#define SONDE_CALL_RUN(call, count, statement, failed) \
	do { \
		volatile uint64_t outer_call = sonde_call_enter(&(call)); \
		sonde_shape_hold((call).shape); \
		zend_try \
		{ \
			statement; \
		} \
		zend_catch \
		{ \
			sonde_call_end(&(call), outer_call, count, true); \
			zend_bailout(); \
		} \
		zend_end_try(); \
		sonde_call_end(&(call), outer_call, count, failed); \
	} while (0)

/* The end of SONDE_CALL_RUN: leaves, finishes now, and releases the shape. */
void sonde_call_end(sonde_call *call, uint64_t outer, uint32_t count, bool failed);

typedef struct {
	uint64_t by_kind[SONDE_OPERATION_KINDS];
} sonde_operation_counts;

/* The running request's calls so far. Whoever changes the request changes these too. */
sonde_operation_counts *sonde_operations_counts(const sonde_thread *thread);

#endif
