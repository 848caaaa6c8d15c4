/* Everything that the probes keep for one PHP thread. */
#ifndef SONDE_THREAD_H
#define SONDE_THREAD_H

#include "channel.h"
#include "runtime/endpoint.h"
#include "engine/heap_hook.h"
#include "engine/note.h"
#include "pacer.h"
#include "settings/settings.h"
#include "runtime/share.h"

#define SONDE_NOTES 64

/* Guarded by the trigger's lock. */
typedef struct {
	timer_t id;
	bool wanted;
	bool exists;
	bool blocked; /* the application has blocked the signal on this thread */
	bool paused;
	struct itimerspec rest; /* while paused */
} sonde_timer_state;

typedef struct {
	struct sonde_fine_note {
		_Atomic int state; /* publishes the rest; see fine.c */
		sonde_time_message sample;
		sonde_note note;
		sonde_note_copy copy;
	} notes[SONDE_NOTES];
	int64_t weighed; /* sampler: how far its samples' weights reach on the clock of CPU time inside requests */
	uint32_t next_to_write; /* sampler */
	_Atomic uint32_t next_to_answer; /* written by the PHP thread */
	_Atomic bool answering;
	sonde_known_calls known; /* PHP thread */
} sonde_fine_state;

/* The sampler's memory of its last visit. */
typedef struct {
	int64_t cpu;
	int64_t time;
	/* While these hold, the stack last sent still stands. */
	bool standing;
	sonde_sample_kind kind;
	const zend_execute_data *top;
	const zend_op *opline;
	uint32_t answered;
	uint64_t request;

	const zend_function *slept_in; /* only compared */
	sonde_labels labels; /* a copy; size 0 for none */
} sonde_visit_state;

/* The rest belongs to the PHP thread. */
typedef struct {
	sonde_request_message record; /* of the running request, or the last */
	sonde_endpoint endpoint;
	uint64_t route; /* the hash of the default endpoint */
	int64_t ended;
	size_t peak_before;
	bool near_limit;
	bool in_php_request;
	sonde_labels *outer_labels; /* to go back to after a job */
	sonde_share share;
	sonde_background *sampler;
} sonde_request_state;

typedef struct {
	sonde_pacer small, large;
	double interval; /* for small blocks, in force for the gap that is running */
	size_t banked; /* the part of that gap beyond the hook's countdown */
	double weight; /* the inverse of the chance that this request was hooked */
	size_t highest; /* the heap's size at any sample since it was last reset */
	bool hooked;
} sonde_alloc_state;

typedef struct {
	bool watching;
	bool summed_up; /* the request's last snapshot has been asked for */
	bool is_script;
	bool died; /* at the memory limit */
	double least_weight;
	uint32_t count;
	uint32_t slots_used;
	uint16_t free_slot; /* links hold a slot plus one */
	uint16_t buckets[2 * SONDE_HEAP_SLOTS];
	struct sonde_live_block {
		const void *block;
		float weight;
		uint16_t next;
	} slots[SONDE_HEAP_SLOTS];
	uint8_t filter[SONDE_FILTER_SIZE];
} sonde_heap_state;

typedef struct {
	bool has_remainders;
	uint32_t used; /* slots */
	uint32_t firsts; /* in this epoch */
	sonde_pacer all;
	/* Spares a run of one class the hashing. */
	struct sonde_last_class {
		const zend_class_entry *class; /* only compared */
		uint32_t generation;
		struct sonde_throw_slot *slot;
	} last;
	uint16_t buckets[2 * SONDE_EXCEPTION_SLOTS]; /* open-addressed; a slot plus one */
	/* Each class is counted and paced apart, so that a flood of one does not hide another. */
	struct sonde_throw_slot {
		uint64_t class; /* the hash of its name */
		uint32_t seen; /* and not yet sent */
		uint32_t due; /* a sample is, when so many are seen */
		sonde_pacer pacer;
		uint32_t thrown; /* in all; may wrap */
		bool named; /* the writer knows whose slot it is */
	} slots[SONDE_EXCEPTION_SLOTS];
} sonde_exceptions_state;

typedef struct {
	uint32_t epoch;
	uint32_t sent; /* in this epoch */
	uint32_t collections; /* nested, through destructors */
	sonde_event_message merged[SONDE_EVENT_EVAL + 1];
} sonde_timeline_state;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order says who owns what */
typedef struct sonde_thread {
	sonde_feed feed; /* first, so that the writer's list of feeds is the list of threads */
	size_t mapped;
	_Atomic bool visited; /* the sampler is at work on this thread */
	int stat_fd; /* sampler; valid while stat_tid is set */
	pid_t stat_tid;

	/* From here on, wiped when another thread takes this over. */
	_Alignas(64) pthread_t owner;
	sonde_vm vm;
	sonde_random random;
	/* Published by the PHP thread, which frees the old ones only afterwards. The sampler's reads are checked. */
	sonde_labels *_Atomic labels;
	_Atomic uint64_t labels_hash;

	_Atomic int64_t rest_until; /* no CPU sample is taken before this */
	int64_t signalled_cpu; /* signal handler: what its next sample stands for */
	sonde_timer_state timer;
	sonde_request_state request;
	sonde_alloc_state alloc;
	sonde_timeline_state timeline;
	sonde_exceptions_state exceptions;
	sonde_channel channels[SONDE_SOURCES];
	sonde_fine_state fine;
	sonde_visit_state visit;
	sonde_labels_message label_draft;
	sonde_heap_state heap;
} sonde_thread;

/* NULL on a thread that is not being recorded. */
extern SONDE_THREAD_LOCAL sonde_thread *sonde_current;

/* Sets sonde_current, unless memory runs out. */
sonde_thread *sonde_thread_attach(sonde_writer *writer);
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

/* PHP thread, after a CPU sample that began when its CPU clock read `cpu`. */
static inline void sonde_thread_rest(sonde_thread *thread, const sonde_channel *channel, int64_t cpu)
{
	if (sonde_channel_is_deep(channel)) {
		SONDE_STORE(thread->rest_until, sonde_now() + sonde_pacer_rest(sonde_clock(CLOCK_THREAD_CPUTIME_ID) - cpu));
	}
}

/* PHP thread, outside signal handlers. Puts its stack and labels; false if the ring is full. */
bool sonde_thread_put_place(sonde_thread *thread);

#endif
