#include "php_request.h"
#include "fibers.h"
#include "jobs.h"
#include "labels.h"
#include "probes/alloc.h"
#include "probes/fine.h"
#include "probes/heap.h"
#include "probes/retained.h"
#include "settings/settings.h"
#include "share.h"

#include "SAPI.h"
#include "php_globals.h"

/* A request that has used this much of its limit counts as near it. */
#define NEAR_LIMIT 0.7

typedef struct sonde_php_request_state {
	uint64_t route; /* the hash of the default endpoint */
	bool near_limit;
	bool active;
} sonde_php_request_state;

const sonde_state_layout sonde_php_request_layout = {SONDE_STATE_AT(php_request)};

/* PHP's own server has no getenv(), and FrankenPHP's has only the environment. */
static bool tells_variables(void)
{
	return sapi_module.getenv && !sonde_vm_is_frankenphp();
}

/* Straight from the SAPI: sapi_getenv() would allocate from PHP's heap and run input filters. */
static const char *server_variable(const char *name)
{
	return tells_variables() ? sapi_module.getenv(name, strlen(name)) : NULL;
}

void sonde_php_request_name(sonde_endpoint *endpoint)
{
	const char *url = server_variable("REQUEST_URI");

	url = url ? url : SG(request_info).request_uri;
	sonde_endpoint_from_url(endpoint, SG(request_info).request_method, url ? url : "", sonde_settings.endpoint_keys);
}

void sonde_php_request_start_up(sonde_thread *thread, sonde_background *sampler)
{
	sonde_php_request_state *state = thread->php_request;
	const sapi_request_info *info = &SG(request_info);
	bool web = info->request_method != NULL;
	double allowed = web ? sonde_share_allowed() : 1, share = 1;
	sonde_endpoint endpoint;

	state->active = true;
	sonde_request_prepare(thread, sampler);
	sonde_vm_prepare(&thread->vm);
	sonde_retained_begin(thread);
	if (web) {
		sonde_php_request_name(&endpoint);
		sonde_labels_set_traceparent(thread, server_variable("HTTP_TRACEPARENT"));
		state->route = sonde_hash(0, sonde_endpoint_text(&endpoint));
		sonde_writer *writer = sonde_own_channel(thread)->writer;
		bool informed = SONDE_LOAD(writer->epoch) > 0 && !SONDE_LOAD(writer->thread.parked);
		share = sonde_share_hooked(allowed, state->route, informed);
	} else if (info->argc > 0 || !info->path_translated) {
		sonde_endpoint_from_command(&endpoint, info->argc, info->argv);
	} else {
		sonde_endpoint_from_command(&endpoint, 1, &info->path_translated);
	}

	bool hooked =
		(sonde_settings.probes & (SONDE_PROBE_ALLOC | SONDE_PROBE_HEAP)) && sonde_random_unit(&thread->random) <= share;
	sonde_request *request = sonde_request_begin(
		thread, web ? SONDE_REQUEST_WEB : SONDE_REQUEST_SCRIPT, hooked ? SONDE_REQUEST_HOOKED : 0, &endpoint, allowed);
	sonde_request_share(thread, request);
	if (request && web && !tells_variables()) {
		/* PHP has cleared the slot by now, and filled it unless it fills $_SERVER on demand. */
		request->undescribed = true;
		sonde_php_request_describe(thread, &PG(http_globals)[TRACK_VARS_SERVER]);
	}
	if (hooked) {
		sonde_alloc_begin(thread, share, !web);
	}
}

static const char *text_in(const zval *server, const char *name)
{
	const zval *value = zend_hash_str_find(Z_ARRVAL_P(server), name, strlen(name));

	return value && Z_TYPE_P(value) == IS_STRING ? Z_STRVAL_P(value) : NULL;
}

void sonde_php_request_describe(sonde_thread *thread, const zval *server)
{
	sonde_request *request = sonde_request_running(thread);

	if (!request || !request->undescribed || Z_TYPE_P(server) != IS_ARRAY) {
		return;
	}
	const char *method = text_in(server, "REQUEST_METHOD"), *url = text_in(server, "REQUEST_URI");
	sonde_request_describe(thread, method, url, text_in(server, "HTTP_TRACEPARENT"));
}

/* Filling $_SERVER earlier than the application does would show in memory_get_usage(). */
void sonde_php_request_conclude(sonde_thread *thread, sonde_request *request)
{
	request->record.status = SG(sapi_headers).http_response_code;
	if (request->undescribed && !CG(unclean_shutdown) && zend_is_auto_global(ZSTR_KNOWN(ZEND_STR_AUTOGLOBAL_SERVER))) {
		sonde_php_request_describe(thread, &PG(http_globals)[TRACK_VARS_SERVER]);
	}
}

/* The limit is on real usage, but that includes the empty chunks that earlier requests have left. */
static bool came_near_limit(void)
{
	double near = NEAR_LIMIT * (double) PG(memory_limit);

	return near > 0 && (double) zend_memory_peak_usage(true) > near &&
		(double) zend_memory_peak_usage(false) > near / 2;
}

void sonde_php_request_shut_down(sonde_thread *thread)
{
	sonde_request *request = sonde_request_running(thread);

	sonde_fine_answer();
	sonde_alloc_end(thread);
	bool died = sonde_heap_take_limit_hit(thread);
	if (request && request->record.kind == SONDE_REQUEST_WEB) {
		thread->php_request->near_limit = died || came_near_limit();
		sonde_php_request_conclude(thread, request);
	} else if (request && request->conclude) {
		request->conclude(thread, request);
	}
}

void sonde_php_request_deactivate(sonde_thread *thread)
{
	sonde_php_request_state *state = thread->php_request;
	sonde_request *request = sonde_request_running(thread);

	sonde_alloc_end(thread);
	if (request) {
		bool web = request->record.kind == SONDE_REQUEST_WEB;
		int64_t cpu = sonde_request_end(thread, request, SONDE_LOAD(thread->labels));
		if (web) {
			sonde_share_learn(state->route, cpu, state->near_limit);
		}
	}
	while ((request = sonde_request_any_open(thread))) {
		sonde_request_end(thread, request, NULL);
	}
	sonde_request_settle(thread);
	state->active = false;
	sonde_fibers_clear(thread);
	sonde_jobs_clear();
}

void sonde_php_request_inherit(sonde_thread *thread, sonde_thread *parent)
{
	*thread->php_request = *parent->php_request;
	SONDE_STORE(thread->vm.executor, SONDE_LOAD(parent->vm.executor));
	SONDE_STORE(thread->vm.compiler, SONDE_LOAD(parent->vm.compiler));
	SONDE_STORE(thread->vm.first_chunk, SONDE_LOAD(parent->vm.first_chunk));
	memcpy(thread->vm.input_keys, parent->vm.input_keys, sizeof(thread->vm.input_keys));
	sonde_labels_restore(thread, SONDE_LOAD(parent->labels));
	sonde_request_inherit(thread, parent);
	sonde_retained_begin(thread);
	sonde_alloc_inherit(thread, parent);
}

bool sonde_php_request_is_active(const sonde_thread *thread)
{
	return thread->php_request->active;
}

sonde_thread *sonde_php_request_thread(void)
{
	return sonde_current && sonde_php_request_is_active(sonde_current) ? sonde_current : NULL;
}
