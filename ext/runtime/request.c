#include "request.h"
#include "clients/clients.h"
#include "labels.h"
#include "probes/alloc.h"
#include "probes/exceptions.h"
#include "probes/fine.h"
#include "probes/io.h"
#include "probes/suspension.h"
#include "probes/timeline.h"
#include "settings/settings.h"
#include "share.h"

typedef struct sonde_request_state {
	sonde_request *open; /* a list, which holds them */
	sonde_request *running, *shared;
	int64_t ended; /* the last */
} sonde_request_state;

const sonde_state_layout sonde_request_layout = {SONDE_STATE_AT(request)};

static _Atomic uint64_t last_id;

sonde_request *sonde_request_hold(sonde_request *request)
{
	if (request) {
		request->references++;
	}
	return request;
}

void sonde_request_release(sonde_request *request)
{
	if (request && --request->references == 0) {
		sonde_labels_release(request->outer_labels);
		free(request);
	}
}

static void post(sonde_thread *thread, sonde_request *request, const sonde_labels *labels)
{
	sonde_channel *channel = sonde_own_channel(thread);
	bool sent = sonde_channel_put_labels(channel, labels) &&
		sonde_channel_put(channel, SONDE_OP_REQUEST, request->slot, &request->record, sizeof(request->record),
			sonde_endpoint_text(&request->endpoint));

	/* Only the last record is the request; the others tell of it early. */
	sonde_channel_commit(channel, sent || sonde_request_is_open(request), SONDE_DROPPED_REQUESTS);
	request->posted_in = sonde_thread_epoch(thread);
}

static void post_early(sonde_thread *thread, sonde_request *request)
{
	if (request->slot != SONDE_NO_REQUEST_SLOT) {
		post(thread, request, SONDE_LOAD(thread->labels));
	}
}

static void add_to_open(sonde_thread *thread, sonde_request *request)
{
	sonde_feed *feed = &thread->feed;

	request->link = &thread->request->open;
	if ((request->next = *request->link)) {
		request->next->link = &request->next;
	}
	*request->link = request;
	request->slot = 0;
	while (request->slot < SONDE_REQUEST_SLOTS && SONDE_LOAD(feed->open_requests[request->slot])) {
		request->slot++;
	}
	if (request->slot != SONDE_NO_REQUEST_SLOT) {
		SONDE_STORE(feed->open_requests[request->slot], request->record.stamp.request);
	}
	atomic_fetch_add(&feed->open_count, 1);
}

/* The caller gets the list's reference. */
static void take_from_open(sonde_thread *thread, sonde_request *request)
{
	if ((*request->link = request->next)) {
		request->next->link = request->link;
	}
	if (request->slot != SONDE_NO_REQUEST_SLOT) {
		SONDE_STORE(thread->feed.open_requests[request->slot], 0);
	}
	atomic_fetch_sub(&thread->feed.open_count, 1);
}

static void enter(sonde_thread *thread, sonde_request *request, int64_t cpu, int64_t now)
{
	thread->request->running = request;
	*sonde_operations_counts(thread) = request->counts;
	sonde_alloc_reset_peak(thread);
	sonde_feed_enter_request(&thread->feed, &request->record, cpu, now, request->stride);
	sonde_background_unpark(thread->feed.long_wait.sampler);
}

static void start(sonde_thread *thread, sonde_request *request, double allowed)
{
	sonde_request_state *state = thread->request;
	sonde_feed *feed = &thread->feed;
	int64_t cpu = sonde_clock(CLOCK_THREAD_CPUTIME_ID), now = sonde_now();

	if (state->ended && !state->open) {
		uint64_t used = sonde_microseconds(cpu - SONDE_LOAD(feed->cpu_offset) - SONDE_LOAD(feed->cpu_finished));
		sonde_timeline_event(thread, SONDE_EVENT_IDLE, state->ended, used, SONDE_NO_TEXT);
	}
	request->record = (sonde_request_message){
		{now, SONDE_ADD(last_id, 1) + 1}, .kind = request->record.kind, .flags = request->record.flags};
	request->stride = sonde_share_stride(allowed);
	request->peak_before = request->record.kind == SONDE_REQUEST_JOB ? zend_memory_peak_usage(false) : 0;
	request->peak = 0;
	request->counts = (sonde_operation_counts){0};
	sonde_io_begin_request(thread);
	add_to_open(thread, request);
	enter(thread, request, cpu, now);
	post_early(thread, request);
}

void sonde_request_prepare(sonde_thread *thread, sonde_background *sampler)
{
	thread->feed.long_wait.sampler = sampler;
}

sonde_request *sonde_request_begin(
	sonde_thread *thread, sonde_request_kind kind, uint16_t flags, const sonde_endpoint *endpoint, double allowed)
{
	sonde_request *request = malloc(sizeof(*request));

	if (!request) {
		SONDE_ADD(thread->feed.counters[SONDE_DROPPED_REQUESTS], 1);
		return NULL;
	}
	*request = (sonde_request){{.kind = kind, .flags = flags}, *endpoint, .references = 1};
	start(thread, request, allowed);
	return request;
}

/* What the probes hold back and will stamp with the request that is running when they send it. */
static void settle_unstamped(sonde_thread *thread)
{
	sonde_long_wait_end(&thread->feed.long_wait);
	sonde_fine_answer();
	sonde_exceptions_settle(thread);
	sonde_clients_settle();
	sonde_io_settle(thread);
	sonde_timeline_settle(thread);
}

void sonde_request_settle(sonde_thread *thread)
{
	settle_unstamped(thread);
	sonde_sites_settle(thread);
	sonde_alloc_count(thread);
}

/* PHP's peak cannot be reset unnoticed, so a job that stays under an earlier one is measured at its samples. */
static void note_peak(const sonde_thread *thread, sonde_request *request)
{
	size_t peak = zend_memory_peak_usage(false), now = zend_memory_usage(false);

	peak = peak > request->peak_before ? peak : SONDE_MAX(sonde_alloc_peak(thread), now);
	request->peak = SONDE_MAX(request->peak, peak);
}

static void stop_running(sonde_thread *thread, sonde_request *request)
{
	request->record.cpu = sonde_feed_leave_request(&thread->feed);
	request->left = sonde_now();
	request->counts = *sonde_operations_counts(thread);
	note_peak(thread, request);
	thread->request->running = NULL;
}

void sonde_request_leave(sonde_thread *thread)
{
	sonde_request *request = thread->request->running;

	if (request) {
		settle_unstamped(thread);
		stop_running(thread, request);
		/* The writer tells of it as it is now, until it runs again. */
		if (request->posted_in != sonde_thread_epoch(thread)) {
			post_early(thread, request);
		}
	}
}

void sonde_request_resume(sonde_thread *thread, sonde_request *request, const zend_execute_data *top)
{
	if (request) {
		int64_t cpu = sonde_clock(CLOCK_THREAD_CPUTIME_ID), now = sonde_now();

		request->peak_before = zend_memory_peak_usage(false);
		enter(thread, request, cpu, now);
		sonde_suspension_end(thread, top, now - request->left);
	}
}

int64_t sonde_request_end(sonde_thread *thread, sonde_request *request, const sonde_labels *labels)
{
	sonde_request_state *state = thread->request;
	sonde_request_message *record = &request->record;

	sonde_request_settle(thread);
	if (request == state->running) {
		stop_running(thread, request);
	} else {
		request->left = sonde_now();
	}
	state->ended = request->left;
	state->shared = state->shared == request ? NULL : state->shared;
	record->duration = request->left - record->stamp.time;
	record->response_duration = record->response_duration ? record->response_duration : record->duration;
	record->peak_memory = request->peak;
	record->flags |= SONDE_REQUEST_FINISHED;
	post(thread, request, labels);
	take_from_open(thread, request);

	int64_t cpu = record->cpu;
	sonde_request_release(request);
	return cpu;
}

void sonde_request_inherit(sonde_thread *thread, sonde_thread *parent)
{
	sonde_request *running = parent->request->running;

	sonde_request_prepare(thread, parent->feed.long_wait.sampler);
	for (sonde_request *request = parent->request->open, *next; request; request = next) {
		next = request->next;
		if (request != running) {
			request->record.flags |= SONDE_REQUEST_FINISHED;
			sonde_request_release(request);
		}
	}
	if (running) {
		thread->request->shared = running == parent->request->shared ? running : NULL;
		start(thread, running, 1);
	}
}

sonde_request *sonde_request_running(const sonde_thread *thread)
{
	return thread->request->running;
}

sonde_request *sonde_request_any_open(const sonde_thread *thread)
{
	return thread->request->open;
}

sonde_request *sonde_request_shared(const sonde_thread *thread)
{
	return thread->request->shared;
}

void sonde_request_share(sonde_thread *thread, sonde_request *request)
{
	thread->request->shared = request;
}

void sonde_request_set_endpoint(sonde_thread *thread, sonde_text endpoint)
{
	sonde_request *request = thread->request->running;

	if (!request) {
		return;
	}
	request->named = true;
	if (!sonde_text_equals(endpoint, sonde_endpoint_text(&request->endpoint))) {
		sonde_endpoint_set(&request->endpoint, endpoint);
		post_early(thread, request);
	}
}

void sonde_request_describe(sonde_thread *thread, const char *method, const char *url, const char *traceparent)
{
	sonde_request *request = thread->request->running;
	sonde_endpoint endpoint;

	if (!request) {
		return;
	}
	request->undescribed = false;
	sonde_labels_set_traceparent(thread, traceparent);
	if (method && url && !request->named) {
		sonde_endpoint_from_url(&endpoint, method, url, sonde_settings.endpoint_keys);
		sonde_request_set_endpoint(thread, sonde_endpoint_text(&endpoint));
	}
}

void sonde_request_set_status(sonde_thread *thread, int64_t status)
{
	if (thread->request->running && status >= 100 && status <= 999) {
		thread->request->running->record.status = (uint32_t) status;
	}
}

void sonde_request_fail(sonde_thread *thread)
{
	sonde_request *request = thread->request->running;

	if (request && (request->record.flags & SONDE_REQUEST_HTTP) && !request->conclude && !request->record.status) {
		request->record.status = 500;
	}
}

void sonde_request_responded(sonde_thread *thread)
{
	sonde_request *request = thread->request->running;

	if (request && !request->record.response_duration) {
		request->record.response_duration = sonde_now() - request->record.stamp.time;
		post_early(thread, request);
	}
}
