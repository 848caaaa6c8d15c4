/* Transfers that overlap. Each is one call from where it was added, and lasts as long as libcurl says, however late the
 * application asks for it. */
#include "curl.h"
#include "watch.h"

#include <errno.h>
#include <unistd.h>

typedef struct sonde_curl_transfer {
	struct sonde_curl_transfer *next, **link; /* `link` is what points to this one */
	zend_object *handle, *multi; /* alive, since their ends are heard of */
	sonde_call call;
	pid_t process; /* a forked child leaves its parent's transfers alone */
	uint64_t request; /* that added it */
	bool has_started, has_ended, has_body;
	sonde_outcome recorded;
} transfer;

/* The oldest first. No pointer to one outlasts a call that can run PHP code. */
static SONDE_THREAD_LOCAL transfer *transfers, **last_link;

/* Where requests overlap they may share a client, and one then drives the others' transfers. */
static bool is_foreign(const transfer *each)
{
	uint64_t running = sonde_running_request_id();

	return sonde_current && each->request && each->request != running &&
		SONDE_LOAD(sonde_current->feed.open_count) > (running != 0);
}

/* Records what is new. A transfer that has ended without a status got no answer. */
static void record(transfer *each, bool has_failed)
{
	if (!each->has_started || !sonde_operations_are_on() || each->process != getpid()) {
		return;
	}
	double status = sonde_curl_ask(each->handle, SONDE_CURL_STATUS);
	double seconds = sonde_curl_ask(each->handle, SONDE_CURL_SECONDS);
	int64_t longest = sonde_now() - each->call.start;
	int64_t duration = seconds < 0 ? longest : SONDE_MIN((int64_t) (seconds * SONDE_SECOND), longest);
	sonde_outcome before = each->recorded;

	has_failed |= before.errors || status >= SONDE_HTTP_FIRST_ERROR || (status == 0 && each->has_ended);
	each->recorded = (sonde_outcome){1, has_failed, SONDE_MAX(duration, before.duration)};
	sonde_outcome added = {1 - before.count, has_failed - before.errors, each->recorded.duration - before.duration};
	if (added.count || added.errors || added.duration) {
		uint64_t request = is_foreign(each) ? each->request : sonde_running_request_id();
		sonde_call_finish_in(request, &each->call, each->call.start + each->recorded.duration, added);
	}
}

static void forget(transfer *old)
{
	int saved = errno;

	*old->link = old->next;
	*(old->next ? &old->next->link : &last_link) = old->link;
	sonde_shape_release(old->call.shape);
	free(old);
	errno = saved;
}

static void end_transfer(const zend_object *handle, bool has_failed)
{
	transfer **holder = sonde_curl_transfer_of(handle), *ended = holder ? *holder : NULL;

	if (ended) {
		*holder = NULL;
		ended->has_ended = true;
		record(ended, has_failed);
		forget(ended);
	}
}

static void handle_ends(const zend_object *handle)
{
	end_transfer(handle, false);
}

static void multi_ends(const zend_object *multi)
{
	for (transfer *each = transfers, *next; each; each = next) {
		next = each->next;
		if (each->multi == multi) {
			end_transfer(each->handle, false);
		}
	}
}

SONDE_WATCH(multis, char, 0, multi_ends(object));

static zend_object *object_argument(zend_execute_data *execute_data, uint32_t number)
{
	return sonde_object_in(sonde_argument(execute_data, number));
}

static bool is_zero(const zval *value)
{
	return value && Z_TYPE_P(value) == IS_LONG && Z_LVAL_P(value) == 0;
}

static SONDE_WRAPPER(around_add)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);

	zend_object *multi = object_argument(execute_data, 1);
	zend_object *handle = is_zero(return_value) ? sonde_curl_handle(sonde_argument(execute_data, 2)) : NULL;
	if (!handle || !sonde_watch_object(&multis, multi)) {
		return;
	}
	end_transfer(handle, false);

	int saved = errno;
	sonde_call call = sonde_call_start(sonde_curl_shape(handle));
	transfer *added = call.shape ? malloc(sizeof(transfer)) : NULL;

	if (added) {
		*added = (transfer){NULL, transfers ? last_link : &transfers, handle, multi, call, getpid(),
			SONDE_LOAD(sonde_current->feed.request)};
		*added->link = *sonde_curl_transfer_of(handle) = added;
		last_link = &added->next;
		sonde_shape_hold(call.shape);
	}
	errno = saved;
}

static SONDE_WRAPPER(around_remove)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (is_zero(return_value)) {
		end_transfer(object_argument(execute_data, 2), false);
	}
}

static SONDE_WRAPPER(around_close)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (!EG(exception)) {
		multi_ends(object_argument(execute_data, 1));
	}
}

static SONDE_WRAPPER(around_read_message)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (Z_TYPE_P(return_value) == IS_ARRAY) {
		const HashTable *message = Z_ARRVAL_P(return_value);
		end_transfer(sonde_curl_handle(zend_hash_str_find(message, ZEND_STRL("handle"))),
			!is_zero(zend_hash_str_find(message, ZEND_STRL("result"))));
	}
}

/* Only its message says that a transfer is over, and many applications read none. So the wait is for the oldest that
 * has sent its request and has no status, or failing that, for the oldest that is not known to have its body. */
static const sonde_call *awaited_call(const zend_object *multi)
{
	const transfer *awaited = NULL;

	for (transfer *each = transfers; each; each = each->next) {
		if (each->multi != multi || !each->has_started || each->has_ended || each->has_body) {
			continue;
		}
		if (sonde_curl_ask(each->handle, SONDE_CURL_STATUS) > 0) {
			double expected = sonde_curl_ask(each->handle, SONDE_CURL_BYTES_EXPECTED);
			each->has_body = expected >= 0 && sonde_curl_ask(each->handle, SONDE_CURL_BYTES_RECEIVED) >= expected;
		} else if (sonde_curl_ask(each->handle, SONDE_CURL_BYTES_OF_REQUEST) > 0) {
			return &each->call;
		}
		awaited = awaited || each->has_body ? awaited : each;
	}
	return awaited ? &awaited->call : NULL;
}

/* Time samples carry the call, which gains no time by it. */
static void wait_for(const sonde_call *awaited, INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped)
{
	sonde_call call = awaited ? *awaited : (sonde_call){0};
	volatile uint64_t outer = sonde_call_enter(&call);
	volatile bool has_bailed_out = true;

	zend_try
	{
		wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
		has_bailed_out = false;
	}
	zend_end_try();
	sonde_call_leave(outer);
	if (has_bailed_out) {
		zend_bailout();
	}
}

static SONDE_WRAPPER(around_select)
{
	wait_for(awaited_call(object_argument(execute_data, 1)), INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped);
}

/* Until a transfer has started, its handle answers for the one before, so it is not asked. */
static SONDE_WRAPPER(around_exec)
{
	const zend_object *multi = ZEND_NUM_ARGS() == 2 ? object_argument(execute_data, 1) : NULL;
	const sonde_call *awaited = awaited_call(multi);
	int64_t now = sonde_now();

	for (transfer *each = transfers; each; each = each->next) {
		if (each->multi == multi && !each->has_started) {
			each->has_started = true;
			each->call.start = now;
			awaited = awaited ? awaited : &each->call;
		}
	}
	wait_for(awaited, INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped);

	if (is_zero(return_value) && is_zero(sonde_argument(execute_data, 2))) {
		for (transfer *each = transfers; each; each = each->next) {
			each->has_ended |= each->multi == multi && each->has_started;
		}
	}
}

static void install(void)
{
	sonde_curl_on_end(handle_ends);
}

static void uninstall(void)
{
	sonde_watch_forget(&multis);
}

static void settle(void)
{
	for (transfer *each = transfers; each; each = each->next) {
		if (!is_foreign(each)) {
			record(each, false);
		}
	}
}

static void end_request(void)
{
	for (transfer *each = transfers, *next; each; each = next) {
		next = each->next;
		forget(each);
	}
}

static const sonde_builtin builtins[] = {
	{NULL, "curl_multi_add_handle", around_add},
	{NULL, "curl_multi_remove_handle", around_remove},
	{NULL, "curl_multi_close", around_close},
	{NULL, "curl_multi_info_read", around_read_message},
	{NULL, "curl_multi_select", around_select},
	{NULL, "curl_multi_exec", around_exec},
	{0},
};

const sonde_client sonde_client_curl_multi = {.builtins = builtins,
	.is_renewed = true,
	.install = install,
	.remove = uninstall,
	.settle = settle,
	.end_request = end_request};
