#include "process.h"
#include "builtins.h"
#include "clients/clients.h"
#include "describe.h"
#include "engine/arguments.h"
#include "engine/fatal_signals.h"
#include "engine/hooks.h"
#include "engine/small_blocks.h"
#include "error_log.h"
#include "fibers.h"
#include "fpm_stop.h"
#include "frankenphp.h"
#include "jobs.h"
#include "php_request.h"
#include "probes/exceptions.h"
#include "probes/fine.h"
#include "probes/timeline.h"
#include "recorder.h"
#include "recording/log.h"
#include "settings/settings.h"
#include "share.h"
#include "swoole.h"

#include "SAPI.h"

/* Taken by a thread's first request, until the settings are final. A forked child starts with a new one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* All zero between a module shutdown and the next start-up, which Apache repeats in one process. */
static struct {
	bool prepared;
	bool hooked;
	bool many_users; /* root started this server */
	_Atomic bool configured; /* the settings are final */
} process;

static bool is_wanted(void)
{
	return sonde_settings.dir && sonde_settings.dir[0];
}

static void after_fork_in_child(void)
{
	pthread_mutex_init(&lock, NULL);
	sonde_recorder_after_fork();
}

static void on_fiber_switch(zend_fiber_context *from, zend_fiber_context *to)
{
	sonde_thread *thread = sonde_php_request_thread();
	int saved = errno;

	if (thread) {
		const zend_execute_data *top = sonde_swoole_leave(thread, to);
		sonde_fibers_switch(thread, from, to, top);
		sonde_swoole_enter(thread, to);
	}
	errno = saved;
}

static void on_fiber_end(zend_fiber_context *fiber)
{
	sonde_thread *thread = sonde_php_request_thread();
	int saved = errno;

	if (thread) {
		sonde_jobs_end_fiber(thread, fiber);
	}
	errno = saved;
}

static void on_fatal_error(int type, const zend_string *message)
{
	sonde_thread *thread = sonde_php_request_thread();

	if (thread) {
		sonde_swoole_describe(thread);
		sonde_request_fail(thread);
	}
	sonde_timeline_fatal_error(type, message);
}

static void install_hooks(void)
{
	static bool watching_forks; /* a handler cannot be taken back */
	uint64_t probes = sonde_settings.probes;
	bool timeline = probes & SONDE_PROBE_TIMELINE;
	sonde_hooks hooks = {
		.thrown = probes & SONDE_PROBE_EXCEPTIONS ? sonde_exceptions_thrown : NULL,
		.collecting = timeline ? sonde_timeline_collecting : NULL,
		.collected = timeline ? sonde_timeline_collected : NULL,
		.compiled = timeline ? sonde_timeline_compiled : NULL,
		.opcache_restart = timeline ? sonde_timeline_opcache_restart : NULL,
		.fatal_error = on_fatal_error,
		.fiber_switch = on_fiber_switch,
		.fiber_end = on_fiber_end,
		.interrupt = sonde_vm_interrupt_hazard() ? NULL : sonde_fine_answer,
	};

	/* An FPM pool's settings can turn on a probe that was off when the master installed the hooks. */
	sonde_hooks_install(&hooks);
	sonde_builtins_wrap(probes & SONDE_PROBE_OPERATIONS);
	if (probes & SONDE_PROBE_OPERATIONS) {
		sonde_clients_install();
	}
	if (!process.hooked) {
		sonde_arguments_prepare();
		sonde_frankenphp_install();
		sonde_small_blocks_check();
		sonde_recorder_prepare(process.many_users);
	}
	process.hooked = true;
	if (!watching_forks) {
		watching_forks = pthread_atfork(NULL, NULL, after_fork_in_child) == 0;
	}
}

void sonde_process_prepare(void)
{
	process.prepared = true;
	sonde_vm_detect();
	sonde_settings_load();
	if (!sonde_vm_is_command_line()) {
		sonde_share_prepare();
		process.many_users = geteuid() == 0 && strcmp(sapi_module.name, "cli-server") != 0;
	}
	if (strcmp(sapi_module.name, "fpm-fcgi") == 0) {
		sonde_fpm_stop_prepare();
	}
	if (is_wanted()) {
		install_hooks();
		/* A server's workers run as other users. As in /tmp, each may add to it; none can list it. */
		if (process.many_users) {
			sonde_spool_create(sonde_settings.dir, S_ISVTX | S_ISGID | 0773);
		}
	}
	/* A pool may yet ask for recording. All pools share compiled code and subclasses, with handlers' addresses in them.
	 */
	if (sonde_vm_has_opcache() && !sonde_vm_is_command_line()) {
		sonde_builtins_wrap(true);
	}
}

/* A threaded server's hooks cannot change once it serves, so there the settings of start-up stand. */
static void configure(void)
{
	sonde_builtins_catch_up();
	if (!USING_ZTS && !sonde_vm_is_command_line()) {
		sonde_vm_detect();
		sonde_settings_load();
		if (is_wanted()) {
			install_hooks();
		}
	}
	if (is_wanted()) {
		sonde_describe_prepare();
	}
	atomic_store(&process.configured, true);
}

void sonde_process_enter(void)
{
	/* Preloading is a request in a server's master. */
	if (!process.prepared || php_during_module_startup()) {
		return;
	}
	if (!atomic_load(&process.configured)) {
		pthread_mutex_lock(&lock);
		if (!atomic_load(&process.configured)) {
			configure();
		}
		pthread_mutex_unlock(&lock);
	}
	if (is_wanted() && sonde_recorder_begin_request()) {
		sonde_fatal_signals_start_request();
		sonde_swoole_start_request();
	}
	sonde_fpm_stop_enter_worker(sonde_current != NULL);
}

void sonde_process_report_problems(void)
{
	if (atomic_load(&process.configured)) {
		sonde_log_deliver(sonde_settings.log_level, sonde_error_log_write);
	}
}

bool sonde_process_stop(void)
{
	bool stopped = sonde_recorder_stop();

	sonde_hooks_remove();
	sonde_frankenphp_remove();
	sonde_clients_remove();
	sonde_builtins_unwrap();
	sonde_shape_forget_all();
	sonde_share_release();
	if (atomic_load(&process.configured)) {
		sonde_log_deliver(sonde_settings.log_level, sonde_error_log_write_late);
	}
	if (stopped) {
		sonde_log_reset();
		sonde_vm_forget_detected();
		memset(&process, 0, sizeof(process));
	} else {
		process.prepared = false;
	}
	return stopped;
}

const char *sonde_process_why_off(void)
{
	if (!process.prepared) {
		return "the extension must be loaded at start-up, not by dl()";
	}
	if (!is_wanted()) {
		return "sonde.dir is not set";
	}
	return sonde_current ? NULL : "the engine is still starting, or memory ran out";
}
