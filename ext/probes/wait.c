#include "wait.h"
#include "fine.h"
#include "rate.h"

#include <unistd.h>

/* More CPU time than this is not all the cost of waking up. */
#define WAKING_CPU_MAX (50 * SONDE_US)
/* A sleep or a visit that took longer was held up, as by an interrupt or a hypervisor. */
#define PLAUSIBLE_COST (100 * SONDE_US)
/* A wait is long after this, so a request of a second has all its samples. */
#define LONG_WAIT SONDE_SECOND
/* Its end may go unnoticed for about this part of it, and with the flush for less than the second that a kill may lose.
 */
#define LONG_WAIT_PARTS 32
#define PATIENCE_MAX (250 * SONDE_MS)

typedef struct {
	int64_t cpu;
	int64_t time;
	int64_t still_since;
	/* While these hold, the stack last sent still stands. */
	bool standing;
	sonde_sample_kind kind;
	const zend_execute_data *top;
	const zend_op *opline;
	uint32_t answered;
	uint64_t request;
	uint64_t operation;

	const zend_function *slept_in; /* only compared */
	sonde_labels labels; /* a copy; size 0 for none */
} last_visit;

/* Sampler thread. */
typedef struct sonde_wait_state {
	/* Only the sampler can close this, so it outlasts the PHP thread. */
	int stat_fd; /* valid while stat_tid is set */
	pid_t stat_tid;
	last_visit last;
} sonde_wait_state;

const sonde_state_layout sonde_wait_layout = {SONDE_STATE_AT(wait), .kept = offsetof(sonde_wait_state, last)};

typedef struct {
	sonde_thread *thread;
	sonde_channel *channel;
	last_visit *last;
	sonde_stamp stamp;
	int64_t cpu;
} visit;

void sonde_wait_forget(sonde_thread *thread)
{
	if (thread->wait->stat_tid) {
		close(thread->wait->stat_fd);
	}
	thread->wait->stat_tid = 0;
}

/* A still clock does not say whether the thread sleeps or was preempted, perhaps by the sampler itself. */
static bool is_runnable(sonde_thread *thread, bool guess)
{
	char text[64];

	if (thread->wait->stat_tid != thread->feed.tid) {
		sonde_wait_forget(thread);
		if ((thread->wait->stat_fd = sonde_task_open(thread->feed.tid, "stat")) < 0) {
			return guess;
		}
		thread->wait->stat_tid = thread->feed.tid;
	}
	ssize_t length = pread(thread->wait->stat_fd, text, sizeof(text), 0);
	const char *name_end = length > 0 ? memrchr(text, ')', length) : NULL;
	if (!name_end || name_end + 2 >= text + length) {
		/* In a shared descriptor table the application may have closed it, and own that number now. */
		thread->wait->stat_tid = 0;
		return guess;
	}
	return name_end[2] == 'R';
}

static const sonde_labels *copy_labels(const visit *at)
{
	sonde_labels *copy = &at->last->labels;
	sonde_peeker *peeker = &at->channel->walker.peeker;
	const sonde_labels *labels = atomic_load(&at->thread->labels);
	uint64_t hash = SONDE_LOAD(at->thread->labels_hash);

	if (!labels || copy->hash == hash) {
		return labels ? copy : NULL;
	}
	if (sonde_peek(peeker, copy, labels, offsetof(sonde_labels, message)) && copy->size <= sizeof(copy->message) &&
		sonde_peek(peeker, &copy->message, &labels->message, copy->size) &&
		sonde_hash(0, (sonde_text){(const char *) &copy->message, copy->size}) == copy->hash) {
		return copy;
	}
	copy->hash = 0;
	return NULL;
}

static const zend_op *top_opline(const visit *at, const zend_execute_data *top)
{
	const zend_op *opline = NULL;
	return top && sonde_peek(&at->channel->walker.peeker, &opline, &top->opline, sizeof(void *)) ? opline : NULL;
}

/* A waiting thread has not moved if its clock has not. One that runs with the interrupt unanswered can only leave
 * frames. */
static bool stands_still(const visit *at, sonde_sample_kind kind)
{
	const last_visit *last = at->last;

	/* The stack is read between this fence and the one in read_stack(), also where the processor reorders loads. */
	atomic_thread_fence(memory_order_acquire);
	if (kind != SONDE_SAMPLE_CPU) {
		return sonde_clock(at->thread->feed.cpu_clock) == at->cpu;
	}
	return sonde_vm_top(&at->thread->vm) == last->top && top_opline(at, last->top) == last->opline &&
		sonde_fine_answered(at->thread) == last->answered;
}

static bool read_stack(const visit *at, sonde_sample_kind kind)
{
	last_visit *last = at->last;
	sonde_channel *channel = at->channel;

	last->top = sonde_vm_top(&at->thread->vm);
	last->opline = kind == SONDE_SAMPLE_CPU ? top_opline(at, last->top) : NULL;
	last->answered = sonde_fine_answered(at->thread);
	last->request = at->stamp.request;
	last->operation = SONDE_LOAD(at->thread->operation);
	last->kind = kind;

	atomic_thread_fence(memory_order_acquire);
	sonde_walk(&channel->walker, false);
	sonde_names_resolve(&channel->names, &channel->walker, NULL);
	if (kind == SONDE_SAMPLE_SLEEP) {
		last->slept_in = channel->walker.count ? channel->walker.links[0].function : NULL;
	}
	const sonde_labels *labels = copy_labels(at);
	if (!stands_still(at, kind)) {
		return false;
	}
	bool fits = sonde_channel_put_stack(channel) && sonde_channel_put_labels(channel, labels);
	if (channel->defined && !stands_still(at, kind)) {
		sonde_channel_roll_back(channel);
		return false;
	}
	return fits || sonde_channel_commit(channel, false, SONDE_DROPPED_SAMPLES);
}

static int64_t cpu_in_requests(const visit *at)
{
	return at->cpu - SONDE_LOAD(at->thread->feed.cpu_offset);
}

static bool post(const visit *at, int64_t duration, uint32_t flags)
{
	sonde_time_message message = {at->stamp, duration, cpu_in_requests(at), at->last->operation};

	return sonde_channel_commit(at->channel,
		sonde_channel_put(at->channel, SONDE_OP_TIME, at->last->kind | flags, &message, sizeof(message), SONDE_NO_TEXT),
		SONDE_DROPPED_SAMPLES);
}

static void sample_cpu(const visit *at, bool was_standing)
{
	int64_t used = cpu_in_requests(at);

	if (sonde_fine_tick(at->thread, at->stamp, used) == SONDE_FINE_UNANSWERED) {
		bool same =
			was_standing && at->last->kind == SONDE_SAMPLE_CPU && at->last->top && stands_still(at, SONDE_SAMPLE_CPU);
		if ((at->last->standing = same || read_stack(at, SONDE_SAMPLE_CPU))) {
			post(at, sonde_fine_weigh(at->thread, used), 0);
		}
	}
}

/* The CPU time that a thread used before its sleep is not that of the call in which it now waits for a CPU. */
static bool seems_just_woken(const visit *at)
{
	const zend_execute_data *top = sonde_vm_top(&at->thread->vm);
	const zend_function *function;

	return top && sonde_peek(&at->channel->walker.peeker, &function, &top->func, sizeof(void *)) &&
		function == at->last->slept_in && function;
}

static bool is_long_wait(const visit *at)
{
	return at->last->kind == SONDE_SAMPLE_SLEEP && at->stamp.time - at->last->still_since >= LONG_WAIT &&
		SONDE_LOAD(sonde_rate.adaptive);
}

/* Nobody saw it end, and that is taken to be so long `ago`. Returns the time that this look stands for. */
static int64_t end_long_wait(const visit *at, int64_t ago, int64_t elapsed)
{
	bool ended = sonde_long_wait_update(&at->thread->feed.long_wait, at->stamp.time - ago, false);

	return ended ? SONDE_MAX(ago, SONDE_US) : elapsed;
}

/* The thread has not run since the last look. */
static void look_again(const visit *at, int64_t passed, int64_t elapsed)
{
	sonde_long_wait *wait = &at->thread->feed.long_wait;

	/* It may have been woken, and be waiting for a CPU. */
	if (at->last->kind == SONDE_SAMPLE_SLEEP && is_runnable(at->thread, false) &&
		stands_still(at, SONDE_SAMPLE_SLEEP)) {
		at->last->kind = SONDE_SAMPLE_QUEUE;
	}
	if (!is_long_wait(at)) {
		int64_t ago = at->last->kind == SONDE_SAMPLE_SLEEP ? passed / 2 : 0;
		post(at, end_long_wait(at, ago, elapsed), SONDE_TIME_REPEATS);
	} else if (!sonde_long_wait_update(wait, at->stamp.time, true) && stands_still(at, SONDE_SAMPLE_SLEEP)) {
		sonde_long_wait_begin(wait, at->stamp.time);
		/* A thread that has woken by now may have missed that. */
		if (!post(at, elapsed, SONDE_TIME_REPEATS | SONDE_TIME_LASTS) || !stands_still(at, SONDE_SAMPLE_SLEEP)) {
			sonde_long_wait_update(wait, at->stamp.time, false);
		}
	}
}

static void sample_wait(const visit *at, sonde_sample_kind kind, int64_t elapsed)
{
	int64_t cpu = SONDE_LOAD(sonde_rate.adaptive) ? sonde_channel_start_timing(at->channel) : 0;

	if ((at->last->standing = read_stack(at, kind))) {
		post(at, elapsed, 0);
	}
	sonde_thread_weigh_cost(at->thread, at->channel, sonde_channel_stop_timing(cpu));
}

static void look(const visit *at, int64_t elapsed)
{
	last_visit *last = at->last;
	int64_t used = at->cpu - last->cpu, passed = at->stamp.time - last->time;
	bool was_standing = last->standing && last->request == at->stamp.request;

	last->cpu = at->cpu;
	last->time = at->stamp.time;
	if (was_standing && last->kind != SONDE_SAMPLE_CPU && used == 0) {
		look_again(at, passed, elapsed);
		return;
	}
	last->standing = false;
	last->still_since = at->stamp.time;

	bool running = !stands_still(at, SONDE_SAMPLE_SLEEP), held_up = used < passed - passed / 4;
	bool runnable = running || is_runnable(at->thread, !held_up);
	/* A thread that is still at work has most likely been so since it woke. Otherwise nothing says when that was. */
	elapsed = end_long_wait(at, runnable ? SONDE_MIN(used, passed) : passed / 2, elapsed);
	if (!SONDE_LOAD(sonde_rate.by_interrupt)) {
		sonde_fine_skip(at->thread, cpu_in_requests(at));
	} else if (runnable && used > 0 && (running || !held_up || used < WAKING_CPU_MAX || !seems_just_woken(at))) {
		sample_cpu(at, was_standing);
	}
	if (!running && (!runnable || held_up)) {
		sample_wait(at, runnable ? SONDE_SAMPLE_QUEUE : SONDE_SAMPLE_SLEEP, elapsed);
	}
	if (!running && runnable && used > 0) {
		sonde_feed *feed = &at->thread->feed;
		int64_t visiting = SONDE_MIN(sonde_now() - at->stamp.time, PLAUSIBLE_COST);
		SONDE_ADD(feed->preempted, visiting + SONDE_LOAD(feed->sleep_cost));
	}
}

/* While the thread sleeps, the sampler wakes as the thread will: on an idle CPU or a busy one. */
static void learn_sleep_cost(sonde_feed *feed, int64_t cost)
{
	int64_t known = SONDE_LOAD(feed->sleep_cost);

	cost = SONDE_MIN(cost, PLAUSIBLE_COST);
	SONDE_STORE(feed->sleep_cost, known ? known + (cost - known) / 8 : cost);
}

int64_t sonde_wait_patience(sonde_thread *thread)
{
	const last_visit *last = &thread->wait->last;

	if (!sonde_long_wait_lasts(&thread->feed.long_wait) || !SONDE_LOAD(sonde_rate.adaptive)) {
		return 0;
	}
	return SONDE_MIN((last->time - last->still_since) / LONG_WAIT_PARTS, PATIENCE_MAX);
}

bool sonde_wait_visit(sonde_thread *thread, const sonde_tick *tick)
{
	if (!SONDE_LOAD(thread->feed.request)) {
		if (SONDE_LOAD(thread->feed.state) != SONDE_FEED_LIVE) {
			sonde_wait_forget(thread);
		}
		return false;
	}
	atomic_store(&thread->visited, true);
	sonde_stamp stamp = {tick->time, atomic_load(&thread->feed.request)};
	visit at = {thread, &thread->channels[SONDE_FROM_SAMPLER], &thread->wait->last, stamp, 0};
	if (at.stamp.request && (at.cpu = sonde_clock(thread->feed.cpu_clock))) {
		look(&at, tick->elapsed);
		if (tick->sleep_cost && at.last->standing && at.last->kind == SONDE_SAMPLE_SLEEP) {
			learn_sleep_cost(&thread->feed, tick->sleep_cost);
		}
	}
	atomic_store_explicit(&thread->visited, false, memory_order_release);
	return true;
}
