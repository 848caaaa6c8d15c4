#include "process.h"
#include "builtins.h"
#include "describe.h"
#include "engine/fatal_signals.h"
#include "engine/heap_hook.h"
#include "engine/hooks.h"
#include "engine/small_blocks.h"
#include "error_log.h"
#include "fpm_stop.h"
#include "labels.h"
#include "probes/alloc.h"
#include "probes/cpu.h"
#include "probes/exceptions.h"
#include "probes/fine.h"
#include "probes/heap.h"
#include "probes/sampler.h"
#include "probes/timeline.h"
#include "probes/trigger.h"
#include "probes/wait.h"
#include "recording/arena.h"
#include "recording/log.h"
#include "recording/time_limit.h"
#include "request.h"
#include "settings/settings.h"
#include "share.h"

#include "SAPI.h"

#define RETRY_GAP SONDE_SECOND

/* Each private state of sonde_thread. The small ones come first, to share pages. */
static const sonde_state_layout *const states[] = {
	&sonde_cpu_layout,
	&sonde_trigger_layout,
	&sonde_alloc_layout,
	&sonde_timeline_layout,
	&sonde_request_layout,
	&sonde_exceptions_layout,
	&sonde_fine_layout,
	&sonde_wait_layout,
	&sonde_labels_layout,
	&sonde_heap_layout,
	NULL,
};

/* Taken by a thread's first request, and when a start is tried again. A forked child starts with a new one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* All zero between a module shutdown and the next start-up, which Apache repeats in one process. */
static struct {
	bool prepared;
	bool hooked;
	bool many_users; /* root started this server */
	bool has_key;
	pthread_key_t thread_key; /* for its destructor */
	_Atomic bool configured; /* the settings are final */
	_Atomic bool complete; /* the threads run */
	_Atomic bool dying; /* some thread has the writer in hand, and will end the process */
	int64_t retry_at;
	pid_t pid; /* of the writer; a child of vfork() or clone() has had no fork handler */
	sonde_writer *_Atomic writer;
	sonde_sampler sampler;
} process;

static bool is_wanted(void)
{
	return sonde_settings.dir && sonde_settings.dir[0];
}

static sonde_writer *make_writer(void)
{
	sonde_writer *writer = atomic_load(&process.writer);

	if (!writer) {
		sonde_writer_options options = {
			.spool = {sonde_settings.dir, sonde_settings.max_size, (int64_t) sonde_settings.max_age,
				process.many_users},
			.max_label_values = sonde_settings.max_label_values,
			.describe = sonde_describe,
			.review = sonde_trigger_review,
		};
		if (!(writer = sonde_writer_create(&options))) {
			return NULL;
		}
		process.pid = getpid();
		sonde_trigger_start(writer, &process.sampler.thread);
		atomic_store(&process.writer, writer);
	}
	return writer;
}

static void start_threads(void)
{
	sonde_writer *writer = make_writer();

	if (writer && sonde_now() >= process.retry_at) {
		bool writes = writer->thread.running || sonde_writer_start(writer);
		bool samples = !(sonde_settings.probes & SONDE_PROBE_TIME) || process.sampler.thread.running ||
			sonde_sampler_start(&process.sampler, writer);
		atomic_store(&process.complete, writes && samples);
		process.retry_at = sonde_now() + RETRY_GAP;
	}
}

static sonde_thread *attach(bool forked)
{
	sonde_writer *writer = atomic_load(&process.writer);
	sonde_thread *thread = writer ? sonde_thread_attach(writer, states) : NULL;

	if (thread) {
		sonde_trigger_add_thread(thread, forked);
		if (USING_ZTS && !forked) {
			sonde_timeline_event(thread, SONDE_EVENT_THREAD_START, 0, 0, SONDE_NO_TEXT);
		}
	}
	if (process.has_key) {
		pthread_setspecific(process.thread_key, thread);
	}
	return thread;
}

/* On the thread itself, whose engine may be gone. */
static void detach(void *argument)
{
	sonde_thread *thread = argument;
	sonde_writer *writer = sonde_own_channel(thread)->writer;

	atomic_store(&thread->feed.request, 0);
	if (USING_ZTS) {
		sonde_timeline_event(thread, SONDE_EVENT_THREAD_STOP, 0, 0, SONDE_NO_TEXT);
		sonde_thread_await_sampler(thread, SONDE_FOREVER);
	}
	sonde_trigger_remove_thread(thread);
	sonde_thread_detach(thread);
	sonde_background_unpark(&writer->thread);
}

/* The built-in that is running, or an empty text. */
static sonde_text forking_builtin(void)
{
	const zend_execute_data *top = EG(current_execute_data);
	bool is_builtin = top && top->func && top->func->type == ZEND_INTERNAL_FUNCTION;

	return sonde_text_from(is_builtin ? top->func->common.function_name : NULL);
}

/* A child of pcntl_fork() and its like goes on in PHP, and may never reach a hook. Any other may be a library's, about
 * to execute a program, so its threads wait for a sign that PHP runs. Until then, its rings keep what is sampled. */
static void go_on_in_child(sonde_thread *parent)
{
	sonde_text forker = forking_builtin(), fork = sonde_text_of("fork");

	if (sonde_text_equals(forker, sonde_text_of("proc_open")) || !make_writer() || !attach(true)) {
		return;
	}
	sonde_request_inherit(sonde_current, parent);
	if (forker.length >= fork.length && strcasecmp(forker.bytes + forker.length - fork.length, fork.bytes) == 0) {
		start_threads();
	} else {
		sonde_heap_hook_notice_next(sonde_process_start);
	}
}

/* The child has none of our threads, and what they owned may be half changed, so it is left behind. No lock is held
 * across the fork, and the parent never notices one. */
static void after_fork_in_child(void)
{
	sonde_writer *inherited = atomic_load(&process.writer);
	sonde_thread *parent = sonde_current;
	int saved = errno;

	pthread_mutex_init(&lock, NULL);
	if (!inherited) {
		return;
	}
	sonde_trigger_forget();
	sonde_arena_forget();
	sonde_time_limit_forget();
	sonde_current = NULL;
	atomic_store(&process.writer, NULL);
	atomic_store(&process.complete, false);
	atomic_store(&process.dying, false);
	process.retry_at = 0;
	memset(&process.sampler, 0, sizeof(process.sampler));
	if (process.has_key) {
		pthread_setspecific(process.thread_key, NULL);
	}
	/* A thread that is not PHP's forked. It may have no engine, and PHP's is gone, perhaps from the middle of a hook.
	 */
	if (!parent || !pthread_equal(parent->owner, pthread_self())) {
		return;
	}
	sonde_heap_hook_remove();
#ifdef SONDE_DEBUG_STATS
	sonde_heap_hook_take_totals(&(uint64_t){0}, &(uint64_t){0});
#endif

	/* Between PHP's requests, the next one starts the threads. */
	if (sonde_request_is_in_php(parent)) {
		go_on_in_child(parent);
	}
	sonde_thread_unmap_all(atomic_load(&inherited->feeds));
	sonde_writer_free(inherited);
	errno = saved;
}

/* For a process that a signal ends, or C code with exit(), past PHP's shutdown. The engine may be in any state. */
__attribute__((destructor)) static void finish_writing(void)
{
	sonde_writer *writer = atomic_load(&process.writer);

	if (writer && process.pid == getpid()) {
		atomic_store(&process.dying, true);
		if (atomic_load(&process.writer) == writer) {
			sonde_writer_finish(writer);
			sonde_fpm_stop_await_master();
		}
	}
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
		.fatal_error = sonde_timeline_fatal_error,
		.fiber_switch = sonde_labels_switch_fiber,
		.interrupt = sonde_vm_interrupt_hazard() ? NULL : sonde_fine_answer,
	};

	/* An FPM pool's settings can turn on a probe that was off when the master installed the hooks. */
	sonde_hooks_install(&hooks);
	if (!process.hooked) {
		sonde_builtins_wrap();
		sonde_small_blocks_check();
		sonde_fatal_signals_prepare(finish_writing);
		process.has_key = USING_ZTS && pthread_key_create(&process.thread_key, detach) == 0;
	}
	process.hooked = true;
	if (!watching_forks) {
		watching_forks = pthread_atfork(NULL, NULL, after_fork_in_child) == 0;
	}
}

void sonde_process_prepare(void)
{
	process.prepared = true;
	sonde_vm_survey();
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
	} else if (sonde_vm_can_jit() && !sonde_vm_is_command_line()) {
		/* A pool may yet ask for recording, and all pools share compiled code, with the handlers' addresses in it. */
		sonde_builtins_wrap();
	}
}

/* A threaded server's hooks cannot change once it serves, so there the settings of start-up stand. */
static void configure(void)
{
	if (!USING_ZTS && !sonde_vm_is_command_line()) {
		sonde_vm_survey();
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

void sonde_process_start(void)
{
	if (!atomic_load(&process.configured) || (is_wanted() && !atomic_load(&process.complete))) {
		pthread_mutex_lock(&lock);
		if (!atomic_load(&process.configured)) {
			configure();
		}
		if (is_wanted()) {
			start_threads();
		}
		pthread_mutex_unlock(&lock);
	}
}

void sonde_process_enter(void)
{
	/* Preloading is a request in a server's master. */
	if (!process.prepared || php_during_module_startup()) {
		return;
	}
	sonde_process_start();
	if (sonde_current || attach(false)) {
		sonde_request_start_up(sonde_current, &process.sampler.thread);
		sonde_fatal_signals_start_request();
	}
	sonde_fpm_stop_enter_worker(sonde_current != NULL);
}

void sonde_process_report_problems(void)
{
	if (atomic_load(&process.configured)) {
		sonde_log_deliver(sonde_settings.log_level, sonde_error_log_write);
	}
}

bool sonde_process_flush(void)
{
	sonde_thread *thread = sonde_current;
	if (!thread) {
		return false;
	}
	sonde_process_start();
	sonde_request_settle(thread);
	sonde_heap_mark_now(thread, SONDE_MARK_NOW);
	return sonde_writer_flush(sonde_own_channel(thread)->writer);
}

static bool stop_threads(sonde_writer *writer)
{
	int64_t deadline = sonde_writer_deadline();

	sonde_background_ask_to_stop(&process.sampler.thread);
	if (sonde_current) {
		/* Apache shuts PHP down in the middle of a request, and PHP then frees memory after we are unloaded. */
		sonde_heap_hook_remove();
		detach(sonde_current);
	}
	/* The other threads of a server have stopped serving. */
	SONDE_EACH_THREAD (thread, writer) {
		int live = SONDE_FEED_LIVE;
		atomic_store(&thread->feed.request, 0);
		atomic_compare_exchange_strong(&thread->feed.state, &live, SONDE_FEED_ENDED);
	}
	sonde_trigger_stop();
	sonde_background_ask_to_stop(&writer->thread);

	bool stopped = sonde_background_join(&process.sampler.thread, deadline);
	if (!sonde_background_join(&writer->thread, deadline)) {
		sonde_log_note(SONDE_LOG_ERROR, NULL, "%s did not take the last data in time", sonde_settings.dir);
		stopped = false;
	}
	atomic_store(&process.writer, NULL);
	stopped &= !atomic_load(&process.dying);
	if (stopped) {
		sonde_feed *feeds = atomic_load(&writer->feeds);
		sonde_writer_free(writer);
		sonde_thread_unmap_all(feeds);
	}
	return stopped;
}

bool sonde_process_stop(void)
{
	sonde_writer *writer = atomic_load(&process.writer);
	sigset_t mask;

	if (process.has_key) {
		pthread_key_delete(process.thread_key);
	}
	/* FPM sends SIGTERM on the heels of the SIGQUIT that brings a worker here. */
	sonde_fatal_signals_hold(&mask);
	bool stopped = !writer || stop_threads(writer);
	sonde_fatal_signals_unwatch();
	sonde_fpm_stop_release(&mask);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	sonde_hooks_remove();
	sonde_builtins_unwrap();
	sonde_share_release();
	if (atomic_load(&process.configured)) {
		sonde_log_deliver(sonde_settings.log_level, sonde_error_log_write_late);
	}
	if (stopped) {
		sonde_log_reset();
		sonde_vm_forget_survey();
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

int64_t sonde_process_own_cpu(void)
{
	sonde_writer *writer = atomic_load(&process.writer);

	return writer ? sonde_background_cpu(&writer->thread) + sonde_background_cpu(&process.sampler.thread) : 0;
}

sonde_writer *sonde_process_writer(void)
{
	return atomic_load(&process.writer);
}
