#include "session.h"

#if __has_include("ext/session/php_session.h")
#include "ext/session/php_session.h"
#define HAS_SESSION_HEADER
#endif

static const zend_module_entry *hooked_module;
static sonde_session_shutdown next_shutdown;
static sonde_session_hook hook;

static zend_module_entry *find_module(void)
{
	return zend_hash_str_find_ptr(&module_registry, ZEND_STRL("session"));
}

static zend_result on_shutdown(SHUTDOWN_FUNC_ARGS)
{
	return hook(next_shutdown, SHUTDOWN_FUNC_ARGS_PASSTHRU);
}

void sonde_session_hook_install(sonde_session_hook wanted)
{
	zend_module_entry *module = find_module();

	if (module && module->request_shutdown_func) {
		hooked_module = module;
		hook = wanted;
		next_shutdown = module->request_shutdown_func;
		module->request_shutdown_func = on_shutdown;
	}
}

/* The module may have been unloaded already. */
void sonde_session_hook_remove(void)
{
	zend_module_entry *module = find_module();

	if (module && module->request_shutdown_func == on_shutdown) {
		module->request_shutdown_func = next_shutdown;
	}
	hooked_module = NULL;
}

bool sonde_session_is_active(void)
{
#ifdef HAS_SESSION_HEADER
	if (hooked_module && hooked_module->globals_size == sizeof(php_ps_globals)) {
#ifdef ZTS
		const php_ps_globals *globals = TSRMG_BULK_STATIC(*hooked_module->globals_id_ptr, php_ps_globals *);
#else
		const php_ps_globals *globals = hooked_module->globals_ptr;
#endif
		return globals->session_status == php_session_active;
	}
#endif
	return false;
}
