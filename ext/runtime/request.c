#include "request.h"
#include "clients/clients.h"
#include "endpoint.h"
#include "labels.h"
#include "probes/alloc.h"
#include "probes/exceptions.h"
#include "probes/fine.h"
#include "probes/heap.h"
#include "probes/io.h"
#include "probes/operations.h"
#include "probes/retained.h"
#include "probes/timeline.h"
#include "settings/settings.h"
#include "share.h"

#include "SAPI.h"
#include "php_globals.h"

/* A request that has used this much of its limit counts as near it. */
#define NEAR_LIMIT 0.7

typedef struct sonde_request_state {
	sonde_request_message record; /* of the running request, or the last */
	sonde_endpoint endpoint;
	uint64_t route; /* the hash of the default endpoint */
	int64_t ended;
	size_t peak_before;
	bool near_limit;
	bool in_php_request;
	sonde_labels *outer_labels; /* to go back to after a job */
	sonde_share share;
} sonde_request_state;

const sonde_state_layout sonde_request_layout = {SONDE_STATE_AT(request)};

static _Atomic uint64_t last_id;

static bool is_running(sonde_thread *thread)
{
	return SONDE_LOAD(thread->feed.request) != 0;
}

static void post(sonde_thread *thread)
{
	sonde_request_state *request = thread->request;
	sonde_channel *channel = sonde_own_channel(thread);
	bool sent = sonde_channel_put_labels(channel, SONDE_LOAD(thread->labels)) &&
		sonde_channel_put(channel, SONDE_OP_REQUEST, 0, &request->record, sizeof(request->record),
			sonde_endpoint_text(&request->endpoint));

	/* Only the last record is the request; the others tell of it early. */
	sonde_channel_commit(channel, sent || !(request->record.flags & SONDE_REQUEST_FINISHED), SONDE_DROPPED_REQUESTS);
}

static void begin(sonde_thread *thread, sonde_request_kind kind, bool hooked, double allowed)
{
	sonde_request_state *request = thread->request;
	sonde_feed *feed = &thread->feed;
	int64_t cpu = sonde_clock(CLOCK_THREAD_CPUTIME_ID), now = sonde_now(), before = SONDE_LOAD(feed->cpu_finished);

	if (request->ended) {
		uint64_t used = sonde_microseconds(cpu - SONDE_LOAD(feed->cpu_offset) - before);
		sonde_timeline_event(thread, SONDE_EVENT_IDLE, request->ended, used, SONDE_NO_TEXT);
	}
	request->record = (sonde_request_message){
		.stamp = {now, SONDE_ADD(last_id, 1) + 1},
		.cpu = before,
		.kind = kind,
		.flags = hooked ? SONDE_REQUEST_HOOKED : 0,
	};
	request->peak_before = kind == SONDE_REQUEST_JOB ? zend_memory_peak_usage(false) : 0;
	sonde_alloc_reset_peak(thread);
	sonde_operations_begin_request(thread);
	sonde_io_begin_request(thread);

	sonde_feed_begin_request(feed, request->record.stamp.request, cpu, now, sonde_share_stride(allowed));
	post(thread);
	sonde_background_unpark(feed->long_wait.sampler);
}

/* PHP's peak cannot be reset unnoticed, so a job that stays under an earlier one is measured at its samples. */
static size_t peak_memory(const sonde_thread *thread)
{
	size_t peak = zend_memory_peak_usage(false), now = zend_memory_usage(false);
	return peak > thread->request->peak_before ? peak : SONDE_MAX(sonde_alloc_peak(thread), now);
}

void sonde_request_settle(sonde_thread *thread)
{
	sonde_long_wait_end(&thread->feed.long_wait);
	sonde_fine_answer();
	sonde_exceptions_settle(thread);
	sonde_clients_settle();
	sonde_sites_settle(thread);
	sonde_io_settle(thread);
	sonde_timeline_settle(thread);
	sonde_alloc_count(thread);
}

static void end(sonde_thread *thread)
{
	sonde_request_message *record = &thread->request->record;

	sonde_request_settle(thread);
	sonde_times totals = sonde_feed_end_request(&thread->feed);

	thread->request->ended = sonde_now();
	record->duration = thread->request->ended - record->stamp.time;
	record->response_duration = record->response_duration ? record->response_duration : record->duration;
	record->cpu = totals.cpu - record->cpu;
	record->peak_memory = peak_memory(thread);
	record->flags |= SONDE_REQUEST_FINISHED;
	post(thread);
}

/* Straight from the SAPI: sapi_getenv() would allocate from PHP's heap and run input filters. */
static const char *server_variable(const char *name)
{
	return sapi_module.getenv ? sapi_module.getenv(name, strlen(name)) : NULL;
}

void sonde_request_start_up(sonde_thread *thread, sonde_background *sampler)
{
	sonde_request_state *request = thread->request;
	const sapi_request_info *info = &SG(request_info);
	bool web = info->request_method != NULL;
	double allowed = web ? sonde_share_allowed(&request->share) : 1, share = 1;

	thread->feed.long_wait.sampler = sampler;
	request->in_php_request = true;
	sonde_vm_prepare(&thread->vm);
	sonde_retained_begin(thread);
	if (web) {
		const char *url = server_variable("REQUEST_URI");
		url = url ? url : info->request_uri;
		sonde_endpoint_from_url(&request->endpoint, info->request_method, url ? url : "", sonde_settings.endpoint_keys);
		sonde_labels_set_traceparent(thread, server_variable("HTTP_TRACEPARENT"));
		request->route = sonde_hash(0, sonde_endpoint_text(&request->endpoint));
		sonde_writer *writer = sonde_own_channel(thread)->writer;
		bool informed = SONDE_LOAD(writer->epoch) > 0 && !SONDE_LOAD(writer->thread.parked);
		share = sonde_share_hooked(allowed, request->route, informed);
	} else if (info->argc > 0 || !info->path_translated) {
		sonde_endpoint_from_command(&request->endpoint, info->argc, info->argv);
	} else {
		sonde_endpoint_from_command(&request->endpoint, 1, &info->path_translated);
	}

	bool hooked =
		(sonde_settings.probes & (SONDE_PROBE_ALLOC | SONDE_PROBE_HEAP)) && sonde_random_unit(&thread->random) <= share;
	begin(thread, web ? SONDE_REQUEST_WEB : SONDE_REQUEST_SCRIPT, hooked, allowed);
	if (hooked) {
		sonde_alloc_begin(thread, share, !web);
	}
}

/* For a SAPI with no getenv(), such as PHP's own server. Filling $_SERVER earlier would show in memory_get_usage(). */
static void read_traceparent_late(sonde_thread *thread)
{
	const sonde_labels *labels = SONDE_LOAD(thread->labels);
	const zval *server = &PG(http_globals)[TRACK_VARS_SERVER];

	if ((!labels || !labels->message.flags) && !CG(unclean_shutdown) &&
		zend_is_auto_global(ZSTR_KNOWN(ZEND_STR_AUTOGLOBAL_SERVER)) && Z_TYPE_P(server) == IS_ARRAY) {
		const zval *header = zend_hash_str_find(Z_ARRVAL_P(server), ZEND_STRL("HTTP_TRACEPARENT"));
		sonde_labels_set_traceparent(thread, header && Z_TYPE_P(header) == IS_STRING ? Z_STRVAL_P(header) : NULL);
	}
}

/* The limit is on real usage, but that includes the empty chunks that earlier requests have left. */
static bool came_near_limit(void)
{
	double near = NEAR_LIMIT * (double) PG(memory_limit);

	return near > 0 && (double) zend_memory_peak_usage(true) > near &&
		(double) zend_memory_peak_usage(false) > near / 2;
}

void sonde_request_shut_down(sonde_thread *thread)
{
	sonde_request_state *request = thread->request;

	sonde_fine_answer();
	sonde_alloc_end(thread);
	bool died = sonde_heap_take_limit_hit(thread);
	if (is_running(thread) && request->record.kind == SONDE_REQUEST_WEB) {
		request->record.status = SG(sapi_headers).http_response_code;
		request->near_limit = died || came_near_limit();
		if (!sapi_module.getenv) {
			read_traceparent_late(thread);
		}
	}
}

void sonde_request_deactivate(sonde_thread *thread)
{
	sonde_request_state *request = thread->request;

	sonde_alloc_end(thread);
	if (is_running(thread)) {
		end(thread);
		if (request->record.kind == SONDE_REQUEST_WEB) {
			sonde_share_learn(&request->share, request->route, request->record.cpu, request->near_limit);
		}
	}
	sonde_request_settle(thread);
	sonde_labels_release(request->outer_labels);
	request->outer_labels = NULL;
	request->in_php_request = false;
	sonde_labels_clear(thread);
	sonde_operations_clear(thread);
}

bool sonde_request_is_in_php(const sonde_thread *thread)
{
	return thread->request->in_php_request;
}

void sonde_request_inherit(sonde_thread *thread, sonde_thread *parent)
{
	*thread->request = *parent->request;
	thread->request->ended = 0;
	thread->feed.long_wait.sampler = parent->feed.long_wait.sampler;
	SONDE_STORE(thread->vm.executor, SONDE_LOAD(parent->vm.executor));
	SONDE_STORE(thread->vm.compiler, SONDE_LOAD(parent->vm.compiler));
	SONDE_STORE(thread->vm.first_chunk, SONDE_LOAD(parent->vm.first_chunk));
	memcpy(thread->vm.input_keys, parent->vm.input_keys, sizeof(thread->vm.input_keys));
	sonde_labels_restore(thread, SONDE_LOAD(parent->labels));
	if (is_running(parent)) {
		begin(thread, parent->request->record.kind, sonde_alloc_is_hooked(parent), 1);
	}
	sonde_retained_begin(thread);
	sonde_alloc_inherit(thread, parent);
}

void sonde_request_end_job(sonde_thread *thread)
{
	sonde_request_state *request = thread->request;

	if (!is_running(thread)) {
		return;
	}
	end(thread);
	sonde_heap_mark_now(thread, SONDE_MARK_IF_DUE);
	if (request->record.kind == SONDE_REQUEST_JOB) {
		sonde_share_learn(&request->share, 0, request->record.cpu, false);
		sonde_labels_restore(thread, request->outer_labels);
		request->outer_labels = NULL;
		sonde_retained_end_job(thread);
	}
}

void sonde_request_begin_job(sonde_thread *thread, sonde_text endpoint)
{
	sonde_request_end_job(thread);
	sonde_alloc_begin_job(thread);
	sonde_retained_begin_job(thread);
	thread->request->outer_labels = sonde_labels_save(thread);
	sonde_endpoint_set(&thread->request->endpoint, endpoint);
	begin(thread, SONDE_REQUEST_JOB, sonde_alloc_is_hooked(thread), sonde_share_allowed(&thread->request->share));
}

void sonde_request_set_endpoint(sonde_thread *thread, sonde_text endpoint)
{
	if (is_running(thread) && !sonde_text_equals(endpoint, sonde_endpoint_text(&thread->request->endpoint))) {
		sonde_endpoint_set(&thread->request->endpoint, endpoint);
		post(thread);
	}
}

void sonde_request_responded(sonde_thread *thread)
{
	sonde_request_message *record = &thread->request->record;

	if (is_running(thread) && !record->response_duration) {
		record->response_duration = sonde_now() - record->stamp.time;
		post(thread);
	}
}
