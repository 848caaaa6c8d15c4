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

/* The same, under a name that does not tell whether PHP will go on. */
static ZEND_FUNCTION(host_start_worker)
{
	RETURN_LONG(fork());
}

/* As a library does: the child executes a program. Its status is the number of threads that it had before. */
static ZEND_FUNCTION(host_spawn)
{
	if (fork() == 0) {
		struct stat tasks;
		char command[32];
		stat("/proc/self/task", &tasks);
		snprintf(command, sizeof(command), "exit %d", (int) tasks.st_nlink - 2);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(127);
	}
}

static void *fork_and_leave(void *unused)
{
	if (fork() == 0) {
		exit(7);
	}
	return NULL;
}

/* From a thread that is not PHP's. The child's status is 7. */
static ZEND_FUNCTION(host_fork_in_thread)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, fork_and_leave, NULL) == 0) {
		pthread_join(thread, NULL);
	}
}

/* The next child's status, as wait() gives it. */
static ZEND_FUNCTION(host_wait)
{
	int status;
	RETURN_LONG(wait(&status) > 0 ? status : -1);
}

/* Seconds by the kernel's ticks, in which it counts PHP's time limit: [this thread's, the other threads']. */
static ZEND_FUNCTION(host_ticks)
{
	const clockid_t thread = -4, process = -8;
	struct timespec own, all;

	clock_gettime(thread, &own);
	clock_gettime(process, &all);
	array_init(return_value);
	add_next_index_double(return_value, (double) own.tv_sec + (double) own.tv_nsec / 1e9);
	add_next_index_double(
		return_value, (double) (all.tv_sec - own.tv_sec) + (double) (all.tv_nsec - own.tv_nsec) / 1e9);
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
		dprintf(STDOUT_FILENO, "%s", getenv("AFTER_REQUEST") ? getenv("AFTER_REQUEST") : "");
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
	ZEND_FE(host_start_worker, any_arguments)
	ZEND_FE(host_spawn, any_arguments)
	ZEND_FE(host_fork_in_thread, any_arguments)
	ZEND_FE(host_wait, any_arguments)
	ZEND_FE(host_ticks, any_arguments)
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
