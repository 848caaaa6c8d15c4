/* A thread's requests. Several may be open, of which at most one runs. Time counts only inside one. PHP thread. */
#ifndef SONDE_REQUEST_H
#define SONDE_REQUEST_H

#include "endpoint.h"
#include "probes/operations.h"

extern const sonde_state_layout sonde_request_layout;

typedef struct sonde_request {
	sonde_request_message record; /* its CPU time is as of when the thread last left it */
	sonde_endpoint endpoint;
	/* Learns what a server knows only at the end, if the request is running then. A pointer, since its module
	 * depends on those that call it. */
	void (*conclude)(sonde_thread *thread, struct sonde_request *request);
	bool recognised; /* Sonde began it, at a server's cue */
	bool undescribed; /* the server has not yet told its true address and its trace */
	bool claimed; /* the application has marked it too */
	bool handed_on; /* its fiber has ended before the answer, which one of that fiber's children will give */
	bool named; /* since it began */
	const void *fiber; /* that began it; NULL for the main one, or one that has ended */
	sonde_labels *outer_labels; /* to go back to after a job */

	/* The rest is request.c's. */
	uint32_t references, slot, posted_in;
	struct sonde_request *next, **link;
	int64_t stride, left;
	size_t peak_before, peak;
	sonde_operation_counts counts;
} sonde_request;

/* Once for each of PHP's requests. `sampler` is woken whenever a request runs. */
void sonde_request_prepare(sonde_thread *thread, sonde_background *sampler);
/* Opens a request and runs it; none may be running. `allowed` is from sonde_share_allowed(). The result is valid until
 * the request ends, unless it is held. NULL if memory has run out. */
sonde_request *sonde_request_begin(
	sonde_thread *thread, sonde_request_kind kind, uint16_t flags, const sonde_endpoint *endpoint, double allowed);
/* Suspends the running request, if any. */
void sonde_request_leave(sonde_thread *thread);
/* Runs a suspended request, or nothing for NULL. `top` is the top frame of the fiber that takes it up. */
void sonde_request_resume(sonde_thread *thread, sonde_request *request, const zend_execute_data *top);
/* Ends an open request, running or not, with those labels. Returns its CPU time. */
int64_t sonde_request_end(sonde_thread *thread, sonde_request *request, const sonde_labels *labels);
/* In a forked child: the running request goes on as one of its own, and the others are the parent's. */
void sonde_request_inherit(sonde_thread *thread, sonde_thread *parent);

/* Each may be NULL. */
sonde_request *sonde_request_running(const sonde_thread *thread);
sonde_request *sonde_request_any_open(const sonde_thread *thread);
/* The open request that a fiber without one of its own works for. */
sonde_request *sonde_request_shared(const sonde_thread *thread);
void sonde_request_share(sonde_thread *thread, sonde_request *request);

/* All take NULL. */
sonde_request *sonde_request_hold(sonde_request *request);
void sonde_request_release(sonde_request *request);

/* How many fibers have an open request as their own. */
static inline uint32_t sonde_request_fibers(const sonde_request *request)
{
	return request->references - 1;
}

static inline bool sonde_request_is_open(const sonde_request *request)
{
	return request && !(request->record.flags & SONDE_REQUEST_FINISHED);
}

/* These concern the running request, if any. */
void sonde_request_set_endpoint(sonde_thread *thread, sonde_text endpoint);
/* What the server tells late. Each text may be NULL, and a name or a span that has been set stays. */
void sonde_request_describe(sonde_thread *thread, const char *method, const char *url, const char *traceparent);
/* What is no HTTP status is ignored. */
void sonde_request_set_status(sonde_thread *thread, int64_t status);
/* A fatal error: a worker's web request that has no status yet has failed. */
void sonde_request_fail(sonde_thread *thread);
/* The visitor has the answer. */
void sonde_request_responded(sonde_thread *thread);
/* Hands the writer all that the probes hold back. */
void sonde_request_settle(sonde_thread *thread);

#endif
