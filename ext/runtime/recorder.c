#include "recorder.h"
#include "clients/directories.h"
#include "describe.h"
#include "engine/fatal_signals.h"
#include "engine/heap_hook.h"
#include "fpm_stop.h"
#include "labels.h"
#include "php_request.h"
#include "probes/alloc.h"
#include "probes/cpu.h"
#include "probes/exceptions.h"
#include "probes/fine.h"
#include "probes/heap.h"
#include "probes/io.h"
#include "probes/operations.h"
#include "probes/retained.h"
#include "probes/sampler.h"
#include "probes/suspension.h"
#include "probes/timeline.h"
#include "probes/trigger.h"
#include "probes/wait.h"
#include "recording/arena.h"
#include "recording/copy.h"
#include "recording/log.h"
#include "recording/time_limit.h"
#include "request.h"
#include "settings/settings.h"

#define RETRY_GAP SONDE_SECOND

/* Each private state of sonde_thread. The small ones come first, to share pages. */
static const sonde_state_layout *const states[] = {
	&sonde_cpu_layout,
	&sonde_trigger_layout,
	&sonde_alloc_layout,
	&sonde_retained_layout,
	&sonde_timeline_layout,
	&sonde_suspension_layout,
	&sonde_request_layout,
	&sonde_php_request_layout,
	&sonde_operations_layout,
	&sonde_exceptions_layout,
	&sonde_sites_layout,
	&sonde_io_layout,
	&sonde_directories_layout,
	&sonde_fine_layout,
	&sonde_wait_layout,
	&sonde_labels_layout,
	&sonde_heap_layout,
	NULL,
};

/* Taken to start the threads, or to try again. A forked child starts with a new one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* All zero between a module shutdown and the next start-up, which Apache repeats in one process. */
static struct {
	bool many_users;
	bool has_key;
	pthread_key_t thread_key; /* for its destructor */
	_Atomic bool complete; /* the threads run */
	_Atomic bool dying; /* some thread has the writer in hand, and will end the process */
	int64_t retry_at;
	pid_t pid; /* of the writer; a child of vfork() or clone() has had no fork handler */
	sonde_writer *_Atomic writer;
	sonde_sampler sampler;
} recorder;

static sonde_writer *make_writer(void)
{
	sonde_writer *writer = atomic_load(&recorder.writer);

	if (!writer) {
		sonde_writer_options options = {
			.spool = {sonde_settings.dir, sonde_settings.max_size, (int64_t) sonde_settings.max_age,
				recorder.many_users},
			.max_label_values = sonde_settings.max_label_values,
			.takes_questions = sonde_settings.probes & SONDE_PROBE_RETAINED,
			.describe = sonde_describe,
			.review = sonde_trigger_review,
		};
		if (!(writer = sonde_writer_create(&options))) {
			return NULL;
		}
		recorder.pid = getpid();
		sonde_trigger_start(writer, &recorder.sampler.thread);
		atomic_store(&recorder.writer, writer);
	}
	return writer;
}

static void start_threads(void)
{
	sonde_writer *writer = make_writer();

	if (writer && sonde_now() >= recorder.retry_at) {
		bool writes = writer->thread.running || sonde_writer_start(writer);
		bool samples = !(sonde_settings.probes & SONDE_PROBE_TIME) || recorder.sampler.thread.running ||
			sonde_sampler_start(&recorder.sampler, writer);
		atomic_store(&recorder.complete, writes && samples);
		recorder.retry_at = sonde_now() + RETRY_GAP;
	}
}

static sonde_thread *attach(bool forked)
{
	sonde_writer *writer = atomic_load(&recorder.writer);
	sonde_thread *thread = writer ? sonde_thread_attach(writer, states) : NULL;

	if (thread) {
		sonde_trigger_add_thread(thread, forked);
		if (USING_ZTS && !forked) {
			sonde_timeline_event(thread, SONDE_EVENT_THREAD_START, 0, 0, SONDE_NO_TEXT);
		}
	}
	if (recorder.has_key) {
		pthread_setspecific(recorder.thread_key, thread);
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
	sonde_shape_forget_all();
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
	sonde_php_request_inherit(sonde_current, parent);
	if (forker.length >= fork.length && strcasecmp(forker.bytes + forker.length - fork.length, fork.bytes) == 0) {
		start_threads();
	} else {
		sonde_heap_hook_notice_next(sonde_recorder_start);
	}
}

/* The child has none of our threads, and what they owned may be half changed, so it is left behind. No lock is held
 * across the fork, and the parent never notices one. */
void sonde_recorder_after_fork(void)
{
	sonde_writer *inherited = atomic_load(&recorder.writer);
	sonde_thread *parent = sonde_current;
	int saved = errno;

	pthread_mutex_init(&lock, NULL);
	if (!inherited) {
		return;
	}
	sonde_trigger_forget();
	sonde_arena_forget();
	sonde_background_forget();
	sonde_copies_forget();
	sonde_time_limit_forget();
	sonde_current = NULL;
	atomic_store(&recorder.writer, NULL);
	atomic_store(&recorder.complete, false);
	atomic_store(&recorder.dying, false);
	recorder.retry_at = 0;
	memset(&recorder.sampler, 0, sizeof(recorder.sampler));
	if (recorder.has_key) {
		pthread_setspecific(recorder.thread_key, NULL);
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
	if (sonde_php_request_is_active(parent)) {
		go_on_in_child(parent);
	}
	sonde_thread_unmap_all(atomic_load(&inherited->feeds));
	sonde_writer_free(inherited);
	errno = saved;
}

/* For a process that a signal ends, or C code with exit(), past PHP's shutdown. The engine may be in any state. */
__attribute__((destructor)) static void finish_writing(void)
{
	sonde_writer *writer = atomic_load(&recorder.writer);

	if (writer && recorder.pid == getpid()) {
		atomic_store(&recorder.dying, true);
		if (atomic_load(&recorder.writer) == writer) {
			sonde_writer_finish(writer);
			sonde_fpm_stop_await_master();
		}
	}
}

void sonde_recorder_prepare(bool many_users)
{
	recorder.many_users = many_users;
	sonde_fatal_signals_prepare(finish_writing);
	recorder.has_key = USING_ZTS && pthread_key_create(&recorder.thread_key, detach) == 0;
}

void sonde_recorder_start(void)
{
	if (!atomic_load(&recorder.complete)) {
		pthread_mutex_lock(&lock);
		start_threads();
		pthread_mutex_unlock(&lock);
	}
}

bool sonde_recorder_begin_request(void)
{
	sonde_recorder_start();
	if (!sonde_current && !attach(false)) {
		return false;
	}
	sonde_php_request_start_up(sonde_current, &recorder.sampler.thread);
	return true;
}

bool sonde_recorder_flush(void)
{
	sonde_thread *thread = sonde_current;
	if (!thread) {
		return false;
	}
	sonde_recorder_start();
	sonde_request_settle(thread);
	sonde_heap_mark_now(thread, SONDE_MARK_NOW);
	return sonde_writer_flush(sonde_own_channel(thread)->writer);
}

static bool stop_threads(sonde_writer *writer)
{
	int64_t deadline = sonde_writer_deadline();

	sonde_background_ask_to_stop(&recorder.sampler.thread);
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

	bool stopped = sonde_background_join(&recorder.sampler.thread, deadline);
	if (!sonde_background_join(&writer->thread, deadline)) {
		sonde_log_note(SONDE_LOG_ERROR, NULL, "%s did not take the last data in time", sonde_settings.dir);
		stopped = false;
	}
	atomic_store(&recorder.writer, NULL);
	stopped &= !atomic_load(&recorder.dying);
	if (stopped) {
		sonde_feed *feeds = atomic_load(&writer->feeds);
		sonde_writer_free(writer);
		sonde_thread_unmap_all(feeds);
	}
	return stopped;
}

bool sonde_recorder_stop(void)
{
	sonde_writer *writer = atomic_load(&recorder.writer);
	sigset_t mask;

	if (recorder.has_key) {
		pthread_key_delete(recorder.thread_key);
	}
	sonde_copies_await();
	/* FPM sends SIGTERM on the heels of the SIGQUIT that brings a worker here. */
	sonde_fatal_signals_hold(&mask);
	bool stopped = !writer || stop_threads(writer);
	sonde_fatal_signals_unwatch();
	sonde_fpm_stop_release(&mask);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	if (stopped) {
		memset(&recorder, 0, sizeof(recorder));
	}
	return stopped;
}

int64_t sonde_recorder_own_cpu(void)
{
	sonde_writer *writer = atomic_load(&recorder.writer);

	return writer ? sonde_background_cpu(&writer->thread) + sonde_background_cpu(&recorder.sampler.thread) : 0;
}

sonde_writer *sonde_recorder_writer(void)
{
	return atomic_load(&recorder.writer);
}
