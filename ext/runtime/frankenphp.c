#include "frankenphp.h"
#include "jobs.h"
#include "php_request.h"
#include "probes/retained.h"
#include "recorder.h"

#include "SAPI.h"
#include "php_globals.h"

static int (*next_activate)(void);
static void (*next_fill_server)(zval *server);
static SONDE_THREAD_LOCAL bool awaiting_request;

static int activate(void)
{
	sonde_thread *thread = awaiting_request && SG(request_info).request_method ? sonde_php_request_thread() : NULL;
	sonde_endpoint endpoint;

	awaiting_request = false;
	if (thread) {
		sonde_recorder_start();
		sonde_php_request_name(&endpoint);
		sonde_request *request =
			sonde_jobs_begin(thread, &endpoint, &(sonde_job_traits){.http = true, .recognised = true});
		if (request) {
			request->undescribed = true;
			request->conclude = sonde_php_request_conclude;
		}
	}
	return next_activate ? next_activate() : SUCCESS;
}

/* The SAPI's own address is the one that Caddy has rewritten, such as /index.php. */
static void fill_server(zval *server)
{
	sonde_thread *thread = sonde_php_request_thread();

	next_fill_server(server);
	if (thread) {
		sonde_php_request_describe(thread, server);
	}
}

/* FrankenPHP makes up a web request to start a worker's script, and another to stop it. Nobody waits for those. */
static void become_script(sonde_request *request)
{
	zend_string *script;
	zend_ulong index;

	request->record.kind = SONDE_REQUEST_SCRIPT;
	request->record.flags &= ~SONDE_REQUEST_HTTP;
	request->conclude = NULL;
	if (zend_hash_get_current_key_ex(&EG(included_files), &script, &index, &(HashPosition){0}) == HASH_KEY_IS_STRING) {
		sonde_endpoint_from_command(&request->endpoint, 1, &(char *){ZSTR_VAL(script)});
	}
}

/* Outside a worker the built-in throws, and the web request goes on. */
static bool is_worker(const sonde_request *running)
{
	const zval *server = &PG(http_globals)[TRACK_VARS_SERVER];

	return !running || running->record.kind != SONDE_REQUEST_WEB ||
		(zend_is_auto_global(ZSTR_KNOWN(ZEND_STR_AUTOGLOBAL_SERVER)) && Z_TYPE_P(server) == IS_ARRAY &&
			zend_hash_str_exists(Z_ARRVAL_P(server), ZEND_STRL("FRANKENPHP_WORKER")));
}

static SONDE_WRAPPER(around_handle_request)
{
	sonde_thread *thread = sonde_php_request_thread();
	sonde_request *running = thread ? sonde_request_running(thread) : NULL;

	if (!thread || !is_worker(running)) {
		wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
		return;
	}
	if (running && running->record.kind == SONDE_REQUEST_WEB) {
		become_script(running);
	}
	sonde_retained_become_script(thread);
	sonde_jobs_end(thread);
	awaiting_request = true;
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	awaiting_request = false;
	running = (thread = sonde_php_request_thread()) ? sonde_request_running(thread) : NULL;
	if (running && running->recognised && Z_TYPE_P(return_value) == IS_FALSE) {
		become_script(running);
	} else if (running) {
		sonde_request_responded(thread);
	}
}

const sonde_builtin sonde_frankenphp_builtins[] = {
	{NULL, "frankenphp_handle_request", around_handle_request},
	{0},
};

void sonde_frankenphp_install(void)
{
	if (sonde_vm_is_frankenphp()) {
		next_activate = sapi_module.activate;
		sapi_module.activate = activate;
		next_fill_server = sapi_module.register_server_variables;
		sapi_module.register_server_variables = next_fill_server ? fill_server : NULL;
	}
}

void sonde_frankenphp_remove(void)
{
	if (sapi_module.activate == activate) {
		sapi_module.activate = next_activate;
	}
	if (sapi_module.register_server_variables == fill_server) {
		sapi_module.register_server_variables = next_fill_server;
	}
}
