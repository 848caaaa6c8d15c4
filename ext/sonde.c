/* Connects the engine's lifecycle to Sonde's. */
#include "php.h"

#include "clients/clients.h"
#include "runtime/builtins.h"
#include "runtime/error_log.h"
#include "runtime/info.h"
#include "runtime/php_request.h"
#include "runtime/process.h"
#include "runtime/recorder.h"
#include "settings/settings.h"
#include "sonde_arginfo.h"

#include <dlfcn.h>

#ifdef ZTS
ZEND_TSRMLS_CACHE_DEFINE()
#endif

extern zend_module_entry sonde_module_entry;

static zend_result (*next_after_startup)(void);

static zend_result after_startup(void)
{
	zend_result result = next_after_startup ? next_after_startup() : SUCCESS;

	sonde_process_prepare();
	return result;
}

static PHP_MINIT_FUNCTION(sonde)
{
	ZEND_TSRMLS_CACHE_UPDATE();
	sonde_settings_register(module_number);
	if (type == MODULE_PERSISTENT) {
		next_after_startup = zend_post_startup_cb;
		zend_post_startup_cb = after_startup;
	}
	return SUCCESS;
}

static PHP_MSHUTDOWN_FUNCTION(sonde)
{
	if (sonde_process_stop()) {
		sonde_settings_unregister(module_number);
	} else {
		/* A thread still runs our code and reads the settings, so both must stay. */
		Dl_info library;
		if (dladdr(&sonde_module_entry, &library)) {
			dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
		}
		zend_unregister_ini_entries(module_number);
	}
	return SUCCESS;
}

static PHP_RINIT_FUNCTION(sonde)
{
	ZEND_TSRMLS_CACHE_UPDATE();
	sonde_process_enter();
	return SUCCESS;
}

static PHP_RSHUTDOWN_FUNCTION(sonde)
{
	if (sonde_current) {
		sonde_recorder_start();
		sonde_php_request_shut_down(sonde_current);
		sonde_error_log_prepare_late();
	}
	sonde_process_report_problems();
	return SUCCESS;
}

static ZEND_MODULE_POST_ZEND_DEACTIVATE_D(sonde)
{
	if (sonde_current) {
		sonde_php_request_deactivate(sonde_current);
	}
	sonde_clients_end_request();
	sonde_builtins_end_request();
	return SUCCESS;
}

/* The module has no globals, but their destructor is the only notice that a thread's engine is about to be freed. */
typedef char zend_sonde_globals;
static ZEND_DECLARE_MODULE_GLOBALS(sonde)

	static void before_engine_is_freed(void *globals)
{
	if (USING_ZTS && sonde_current) {
		sonde_thread_await_sampler(sonde_current, SONDE_FOREVER);
	}
}

static PHP_MINFO_FUNCTION(sonde)
{
	sonde_info_print();
}

zend_module_entry sonde_module_entry = {
	STANDARD_MODULE_HEADER,
	"sonde",
	ext_functions,
	PHP_MINIT(sonde),
	PHP_MSHUTDOWN(sonde),
	PHP_RINIT(sonde),
	PHP_RSHUTDOWN(sonde),
	PHP_MINFO(sonde),
	SONDE_VERSION,
	PHP_MODULE_GLOBALS(sonde),
	NULL,
	before_engine_is_freed,
	ZEND_MODULE_POST_ZEND_DEACTIVATE_N(sonde),
	STANDARD_MODULE_PROPERTIES_EX,
};

ZEND_GET_MODULE(sonde)
