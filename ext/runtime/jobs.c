#include "jobs.h"
#include "fibers.h"
#include "labels.h"
#include "probes/alloc.h"
#include "probes/heap.h"
#include "probes/retained.h"
#include "share.h"

static SONDE_THREAD_LOCAL bool overlapping;

static void end(sonde_thread *thread, sonde_request *request, const sonde_labels *labels)
{
	bool is_job = request->record.kind == SONDE_REQUEST_JOB;
	int64_t cpu = sonde_request_end(thread, request, labels);

	sonde_heap_mark_now(thread, SONDE_MARK_IF_DUE);
	if (is_job) {
		sonde_share_learn(0, cpu, false);
		sonde_retained_end_job(thread);
	}
}

void sonde_jobs_end(sonde_thread *thread)
{
	sonde_request *request = sonde_request_hold(sonde_request_running(thread));

	if (!request) {
		return;
	}
	if (request->conclude) {
		request->conclude(thread, request);
	}
	end(thread, request, SONDE_LOAD(thread->labels));
	if (request->record.kind == SONDE_REQUEST_JOB) {
		sonde_labels_restore(thread, request->outer_labels);
		request->outer_labels = NULL;
	}
	sonde_request_release(request);
}

/* Leaves no request running. */
static void make_way(sonde_thread *thread, const void *fiber)
{
	const sonde_request *shared = sonde_request_shared(thread), *running = sonde_request_running(thread);

	if (shared && shared->fiber && fiber && shared->fiber != fiber) {
		overlapping = true;
		sonde_request_share(thread, NULL);
	}
	if (running && running != sonde_request_shared(thread) && running->fiber != fiber) {
		sonde_request_leave(thread);
	} else {
		sonde_jobs_end(thread);
	}
}

sonde_request *sonde_jobs_begin(sonde_thread *thread, const sonde_endpoint *endpoint, const sonde_job_traits *traits)
{
	const void *fiber = sonde_fibers_running();

	make_way(thread, fiber);
	overlapping |= fiber && traits->overlaps;
	sonde_alloc_begin_job(thread);
	sonde_retained_begin_job(thread);

	uint16_t flags =
		(sonde_alloc_is_hooked(thread) ? SONDE_REQUEST_HOOKED : 0) | (traits->http ? SONDE_REQUEST_HTTP : 0);
	sonde_request *request = sonde_request_begin(thread, SONDE_REQUEST_JOB, flags, endpoint, sonde_share_allowed());
	if (request) {
		request->fiber = fiber;
		request->recognised = traits->recognised;
		request->outer_labels = sonde_labels_save(thread);
	}
	sonde_fibers_bind(fiber ? request : NULL);
	if (!fiber || !overlapping) {
		sonde_request_share(thread, request);
	}
	return request;
}

void sonde_jobs_mark(sonde_thread *thread, const sonde_endpoint *endpoint, const sonde_job_traits *traits)
{
	sonde_request *running = sonde_request_running(thread);

	if (running && running->recognised && !running->claimed && running->fiber == sonde_fibers_running()) {
		running->claimed = true;
		sonde_request_set_endpoint(thread, sonde_endpoint_text(endpoint));
	} else {
		sonde_jobs_begin(thread, endpoint, traits);
	}
}

void sonde_jobs_end_fiber(sonde_thread *thread, const zend_fiber_context *fiber)
{
	const sonde_suspended_fiber *kept = sonde_fibers_find(fiber);
	sonde_request *request = kept ? kept->request : NULL;

	if (sonde_request_is_open(request) && (request->fiber == fiber || request->handed_on)) {
		bool awaits_answer =
			request->recognised && (request->record.flags & SONDE_REQUEST_HTTP) && !request->record.response_duration;
		if (request == sonde_request_shared(thread)) {
			request->fiber = NULL;
		} else if (awaits_answer && sonde_request_fibers(request) > 1) {
			request->handed_on = true;
			request->fiber = NULL;
		} else {
			end(thread, request, kept->labels);
		}
	}
	sonde_fibers_forget(fiber);
}

void sonde_jobs_clear(void)
{
	overlapping = false;
}
