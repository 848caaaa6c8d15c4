/* An extension that does what application servers written in C do: it forks, exits and runs PHP threads by itself. */
#include "php.h"

#include "SAPI.h"
#include "php_main.h"

#include <pthread.h>
#include <sys/wait.h>

ZEND_BEGIN_ARG_INFO_EX(any_arguments, 0, 0, 0)
ZEND_ARG_VARIADIC_INFO(0, arguments)
ZEND_END_ARG_INFO()

static ZEND_FUNCTION(host_fork)
{
	RETURN_LONG(fork());
}

/* The next child's status, as wait() gives it. */
static ZEND_FUNCTION(host_wait)
{
	int status;
	RETURN_LONG(wait(&status) > 0 ? status : -1);
}

/* Leaves with none of PHP's shutdown. */
static ZEND_FUNCTION(host_exit)
{
	exit(0);
}

#ifdef ZTS
static void *serve(void *path)
{
	zend_file_handle script;

	(void) ts_resource(0);
	if (php_request_startup() == SUCCESS) {
		zend_stream_init_filename(&script, path);
		php_execute_script(&script);
		zend_destroy_file_handle(&script);
		php_request_shutdown(NULL);
	}
	ts_free_thread();
	return NULL;
}

/* Runs a script in up to 8 new threads at once, and waits for their end. */
static ZEND_FUNCTION(host_threads)
{
	pthread_t threads[8];
	char *path;
	size_t length;
	zend_long count, started = 0;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "pl", &path, &length, &count) != SUCCESS) {
		RETURN_THROWS();
	}
	while (started < MIN(count, 8) && pthread_create(&threads[started], NULL, serve, path) == 0) {
		started++;
	}
	while (started > 0) {
		pthread_join(threads[--started], NULL);
	}
}
#endif

/* clang-format off */
static const zend_function_entry functions[] = {
	ZEND_FE(host_fork, any_arguments)
	ZEND_FE(host_wait, any_arguments)
	ZEND_FE(host_exit, any_arguments)
#ifdef ZTS
	ZEND_FE(host_threads, any_arguments)
#endif
	ZEND_FE_END
};
/* clang-format on */

static zend_module_entry host_module_entry = {
	STANDARD_MODULE_HEADER, "host", functions, NULL, NULL, NULL, NULL, NULL, "1", STANDARD_MODULE_PROPERTIES};

ZEND_GET_MODULE(host)
