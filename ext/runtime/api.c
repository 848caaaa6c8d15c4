/* The PHP functions of sonde.stub.php. Without recording they do nothing, so an application can call them anywhere. */
#include "clients/clients.h"
#include "jobs.h"
#include "labels.h"
#include "php_request.h"
#include "probes/operations.h"
#include "probes/retained.h"
#include "probes/trigger.h"
#include "process.h"
#include "recorder.h"
#include "recording/log.h"
#include "request.h"

static sonde_thread *recorded(void)
{
	return sonde_php_request_thread();
}

static void set_label(sonde_thread *thread, const zend_string *key, const zend_string *value)
{
	if (zend_string_equals_literal(key, "endpoint")) {
		if (value) {
			sonde_request_set_endpoint(thread, sonde_text_from(value));
		}
	} else {
		sonde_labels_set(thread, sonde_text_from(key), value ? sonde_text_from(value) : (sonde_text){0});
	}
}

ZEND_FUNCTION(Sonde_set_endpoint)
{
	zend_string *endpoint;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &endpoint) == SUCCESS && recorded()) {
		sonde_request_set_endpoint(recorded(), sonde_text_from(endpoint));
	}
}

ZEND_FUNCTION(Sonde_set_label)
{
	zend_string *key, *value;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "SS!", &key, &value) == SUCCESS && recorded()) {
		set_label(recorded(), key, value);
	}
}

/* Converting anything but a scalar could run code or throw, which must not depend on whether Sonde records. */
static void set_labels(sonde_thread *thread, HashTable *labels)
{
	zend_ulong index;
	zend_string *name;
	zval *value;

	ZEND_HASH_FOREACH_KEY_VAL (labels, index, name, value) {
		ZVAL_DEREF(value);
		if (Z_TYPE_P(value) > IS_STRING || (Z_TYPE_P(value) == IS_DOUBLE && !zend_finite(Z_DVAL_P(value)))) {
			sonde_log_note(SONDE_LOG_WARNING, NULL, "with_labels() ignores values that are not scalars or null");
			continue;
		}
		zend_string *key = name ? zend_string_copy(name) : zend_long_to_str((zend_long) index);
		zend_string *text = Z_TYPE_P(value) == IS_NULL ? NULL : zval_get_string(value);
		set_label(thread, key, text);
		zend_string_release(key);
		zend_tmp_string_release(text);
	}
	ZEND_HASH_FOREACH_END();
}

static void restore_labels(sonde_labels *saved)
{
	/* The callback may have forked. */
	if (recorded()) {
		sonde_labels_restore(recorded(), saved);
	} else {
		sonde_labels_release(saved);
	}
}

static void call_back(zend_fcall_info *callback, zend_fcall_info_cache *cache, zval *return_value)
{
	callback->retval = return_value;
	zend_call_function(callback, cache);
	if (Z_ISREF_P(return_value)) {
		zend_unwrap_reference(return_value);
	} else if (Z_ISUNDEF_P(return_value)) {
		ZVAL_NULL(return_value);
	}
}

ZEND_FUNCTION(Sonde_with_labels)
{
	HashTable *labels;
	zend_fcall_info call;
	zend_fcall_info_cache cache;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "hf", &labels, &call, &cache) != SUCCESS) {
		RETURN_THROWS();
	}
	sonde_labels *volatile saved = recorded() ? sonde_labels_save(recorded()) : NULL;
	if (recorded()) {
		set_labels(recorded(), labels);
	}
	zend_try
	{
		call_back(&call, &cache, return_value);
	}
	zend_catch
	{
		restore_labels(saved);
		zend_bailout();
	}
	zend_end_try();
	restore_labels(saved);
}

static sonde_operation_kind kind_named(const zend_string *name)
{
	for (sonde_operation_kind kind = 0; kind < SONDE_OPERATION_KINDS; kind++) {
		const char *known = sonde_operation_kind_name(kind);
		if (zend_binary_strcasecmp(ZSTR_VAL(name), ZSTR_LEN(name), known, strlen(known)) == 0) {
			return kind;
		}
	}
	sonde_log_note(SONDE_LOG_WARNING, NULL,
		"with_operation() counts a kind other than sql, http, cache, file, lock and process as network");
	return SONDE_OPERATION_NETWORK;
}

/* exit() and the end of a fiber unwind with objects that are not throwable. So can a fatal error at the memory limit.
 */
static bool has_failed(void)
{
	return EG(exception) && (EG(exception)->ce->num_interfaces || CG(unclean_shutdown));
}

ZEND_FUNCTION(Sonde_with_operation)
{
	zend_string *kind, *text;
	zend_fcall_info callback;
	zend_fcall_info_cache cache;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "SSf", &kind, &text, &callback, &cache) != SUCCESS) {
		RETURN_THROWS();
	}
	sonde_call call = sonde_call_start(sonde_operations_are_on()
			? sonde_shape_define(0, kind_named(kind), sonde_text_from(text), SONDE_NO_TEXT)
			: NULL);
	SONDE_CALL_RUN(call, 1, call_back(&callback, &cache, return_value), has_failed());
}

ZEND_FUNCTION(Sonde_counts)
{
	ZEND_PARSE_PARAMETERS_NONE();

	array_init(return_value);
	if (sonde_operations_are_on()) {
		sonde_clients_settle();
		for (sonde_operation_kind kind = 0; kind < SONDE_OPERATION_KINDS; kind++) {
			add_assoc_long(return_value, sonde_operation_kind_name(kind),
				(zend_long) sonde_operations_counts(sonde_current)->by_kind[kind]);
		}
	}
}

ZEND_FUNCTION(Sonde_set_span)
{
	zend_string *trace_id, *span_id;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "S!S!", &trace_id, &span_id) == SUCCESS && recorded() &&
		!sonde_labels_set_span(recorded(), sonde_text_from(trace_id), sonde_text_from(span_id))) {
		sonde_log_note(SONDE_LOG_WARNING, NULL,
			"set_span() ignores ids that are not hexadecimal, or longer than 32 digits (trace) or 16 (span)");
	}
}

ZEND_FUNCTION(Sonde_begin_request)
{
	zend_string *endpoint;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &endpoint) == SUCCESS && recorded()) {
		sonde_endpoint name;
		sonde_recorder_start();
		sonde_endpoint_set(&name, sonde_text_from(endpoint));
		sonde_jobs_mark(recorded(), &name, &(sonde_job_traits){0});
	}
}

ZEND_FUNCTION(Sonde_begin_http_request)
{
	zend_string *method, *uri, *traceparent = NULL;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "SS|S!", &method, &uri, &traceparent) != SUCCESS) {
		RETURN_THROWS();
	}
	sonde_thread *thread = recorded();
	const sonde_request *running = thread ? sonde_request_running(thread) : NULL;
	if (!thread || (running && running->record.kind == SONDE_REQUEST_WEB)) {
		RETURN_FALSE;
	}
	sonde_endpoint endpoint;
	sonde_recorder_start();
	sonde_endpoint_from_url(&endpoint, ZSTR_VAL(method), ZSTR_VAL(uri), sonde_settings.endpoint_keys);
	sonde_jobs_mark(thread, &endpoint, &(sonde_job_traits){.http = true, .overlaps = true});
	sonde_labels_set_traceparent(thread, traceparent ? ZSTR_VAL(traceparent) : NULL);
	RETURN_TRUE;
}

ZEND_FUNCTION(Sonde_set_status)
{
	zend_long status;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "l", &status) == SUCCESS && recorded()) {
		sonde_request_set_status(recorded(), status);
	}
}

ZEND_FUNCTION(Sonde_end_request)
{
	if (zend_parse_parameters_none() == SUCCESS && recorded()) {
		sonde_jobs_end(recorded());
		sonde_process_report_problems();
	}
}

ZEND_FUNCTION(Sonde_snapshot_heap)
{
	ZEND_PARSE_PARAMETERS_NONE();

	if (recorded()) {
		sonde_recorder_start();
	}
	RETURN_BOOL(recorded() && sonde_retained_take(recorded(), SONDE_CAUSE_CALL));
}

ZEND_FUNCTION(Sonde_flush)
{
	ZEND_PARSE_PARAMETERS_NONE();
	RETVAL_BOOL(sonde_recorder_flush());
	sonde_process_report_problems();
}

ZEND_FUNCTION(Sonde_stats)
{
	ZEND_PARSE_PARAMETERS_NONE();

	sonde_writer *writer = sonde_current ? sonde_recorder_writer() : NULL;
	sonde_mode mode = writer ? sonde_trigger_mode() : (sonde_mode){"none", sonde_process_why_off(), 0, 0, false};

	array_init(return_value);
	add_assoc_bool(return_value, "recording", writer != NULL);
	add_assoc_string(return_value, "trigger", mode.trigger);
	add_assoc_string(return_value, "trigger_reason", mode.reason);
	add_assoc_long(return_value, "hz", mode.hz);
	add_assoc_long(return_value, "request", writer ? (zend_long) SONDE_LOAD(sonde_current->feed.request) : 0);
	add_assoc_long(return_value, "samples", writer ? (zend_long) SONDE_LOAD(writer->output.samples) : 0);
	if (writer) {
		sonde_request_settle(sonde_current);
	}
	for (int i = 0; i < SONDE_COUNTERS; i++) {
		add_assoc_long(return_value, sonde_counter_names[i], writer ? (zend_long) sonde_writer_count(writer, i) : 0);
	}
}
