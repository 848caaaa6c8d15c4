/* What the probes share for one PHP thread. Each keeps its own state behind a pointer to a type that only it knows. */
#ifndef SONDE_THREAD_H
#define SONDE_THREAD_H

#include "channel.h"

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order says who owns what */
typedef struct sonde_thread {
	sonde_feed feed; /* first, so that the writer's list of feeds is the list of threads */
	size_t mapped;
	_Atomic bool visited; /* the sampler is at work on this thread */

	/* Set before the thread is listed and never changed, so any context that finds it may follow them. They point into
	 * the same mapping, and share no cache line with what the sampler writes. */
	_Alignas(64) struct sonde_cpu_state *cpu;
	struct sonde_trigger_state *trigger;
	struct sonde_fine_state *fine;
	struct sonde_wait_state *wait;
	struct sonde_suspension_state *suspension;
	struct sonde_alloc_state *alloc;
	struct sonde_heap_state *heap;
	struct sonde_retained_state *retained;
	struct sonde_exceptions_state *exceptions;
	struct sonde_operations_state *operations;
	struct sonde_sites_state *sites;
	struct sonde_io_state *io;
	struct sonde_directories_state *directories;
	struct sonde_timeline_state *timeline;
	struct sonde_request_state *request;
	struct sonde_php_request_state *php_request;
	struct sonde_labels_state *labelling;

	/* From here on, wiped when another thread takes this over. */
	_Alignas(64) pthread_t owner;
	sonde_vm vm;
	sonde_random random;
	/* Published by the PHP thread, which frees the old ones only afterwards. The sampler's reads are checked. */
	sonde_labels *_Atomic labels;
	_Atomic uint64_t labels_hash;
	_Atomic uint64_t operation; /* that the running fiber is in: see sonde_operation_word() */
	_Atomic int64_t backoff_until; /* no CPU sample is taken before this, by either trigger */
	sonde_channel channels[SONDE_SOURCES];
} sonde_thread;

/* All that sonde_thread_attach() needs to know of a private state, which starts zeroed. */
typedef struct {
	size_t member; /* the offset of its pointer in sonde_thread */
	size_t size;
	size_t kept; /* so many bytes at its start are left as they are when another thread takes it over */
} sonde_state_layout;

/* Initialises a sonde_state_layout, where the state's type is complete. */
#define SONDE_STATE_AT(name) .member = offsetof(sonde_thread, name), .size = sizeof(*((sonde_thread *) NULL)->name)

/* NULL on a thread that is not being recorded. */
extern SONDE_THREAD_LOCAL sonde_thread *sonde_current;

/* Sets sonde_current, unless memory runs out. `states` ends with NULL, and is the same for every thread. */
sonde_thread *sonde_thread_attach(sonde_writer *writer, const sonde_state_layout *const *states);
/* Hands what is left to the writer. */
void sonde_thread_detach(sonde_thread *thread);
/* When no thread of Sonde's runs: at shutdown, or in a forked child. */
void sonde_thread_unmap_all(sonde_feed *feeds);
/* Lets the sampler finish a visit that it is in the middle of. */
void sonde_thread_await_sampler(sonde_thread *thread, int64_t deadline);

/* NOLINTBEGIN(bugprone-macro-parentheses): `thread` is a name to declare */
#define SONDE_EACH_THREAD(thread, writer) \
	for (sonde_thread *thread = (sonde_thread *) atomic_load(&(writer)->feeds); (thread); \
		 (thread) = (sonde_thread *) (thread)->feed.next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Another extension's own thread may use the heap of a build without ZTS. Its stack is not PHP's. */
static inline sonde_thread *sonde_own_thread(void)
{
	return sonde_current && pthread_equal(sonde_current->owner, pthread_self()) ? sonde_current : NULL;
}

static inline sonde_channel *sonde_own_channel(sonde_thread *thread)
{
	return &thread->channels[SONDE_FROM_THREAD];
}

static inline sonde_stamp sonde_thread_stamp(sonde_thread *thread)
{
	return (sonde_stamp){sonde_now(), SONDE_LOAD(thread->feed.request)};
}

static inline uint32_t sonde_thread_epoch(sonde_thread *thread)
{
	return SONDE_LOAD(sonde_own_channel(thread)->writer->epoch);
}

/* After a time sample that took so much CPU time. One costly sample may only have defined its functions. */
static inline void sonde_thread_weigh_cost(sonde_thread *thread, sonde_channel *channel, int64_t cost)
{
	cost = sonde_channel_is_deep(channel) ? cost : 0;
	int64_t stride = sonde_rate_spacing() * SONDE_MIN(cost, channel->last_cost);

	channel->last_cost = cost;
	if (stride > sonde_rate_period() && SONDE_LOAD(sonde_rate.adaptive)) {
		sonde_feed_slow_down(&thread->feed, stride, sonde_now());
	}
}

/* Likewise on the PHP thread, which also pauses. */
static inline void sonde_thread_back_off(sonde_thread *thread, sonde_channel *channel, int64_t cost)
{
	sonde_thread_weigh_cost(thread, channel, cost);
	if (sonde_channel_is_deep(channel)) {
		SONDE_STORE(thread->backoff_until, sonde_now() + sonde_pacer_backoff(cost));
	}
}

/* PHP thread, outside signal handlers. Puts its stack and labels; false if the ring is full. */
bool sonde_thread_put_place(sonde_thread *thread);

#endif
