/* The writer's state for one PHP thread, and how its samples go into the segment. Writer thread only. */
#ifndef SONDE_STREAM_H
#define SONDE_STREAM_H

#include "random.h"
#include "segment.h"

/* What all streams of a process share. */
typedef struct {
	sonde_segment segment;
	sonde_stacks stacks;
	sonde_random random;
	sonde_node *unsampled;
	sonde_node *untracked;
	struct sonde_awaited_copy *awaited;
	int64_t period; /* between time samples; 0 when time is not recorded */
	bool cpu_sampled; /* a trigger is running */
	_Atomic uint64_t samples; /* written so far; any thread may read it */
} sonde_output;

typedef struct {
	sonde_function *functions[SONDE_FUNCTION_SLOTS];
	sonde_node *stack;
	uint32_t depth;
	sonde_buffer labels;
} sonde_ring_state;

/* Where a sample was taken, kept so that a later remainder can be charged there. */
typedef struct {
	sonde_node *stack;
	sonde_stamp stamp;
	sonde_buffer labels;
	uint64_t operation; /* from sonde_operation_word(), or 0 */
} sonde_place;

typedef struct {
	sonde_shape_message *shape;
	sonde_node *stack;
	sonde_run written;
} sonde_known_site;

typedef struct {
	sonde_request_message message;
	sonde_buffer endpoint;
	sonde_buffer labels;
} sonde_known_request;

typedef struct {
	sonde_buffer samples; /* of sonde_sample, with provisional values: those since the last settling */
	int64_t period; /* at the last settling */
	int64_t cpu_total; /* inside requests, at the last settling */
	int64_t cpu_sampled; /* the same, at the last CPU sample */
	int64_t cpu_charged; /* of the time on the CPU inside requests */
	int64_t wait_charged; /* and of the time off it */
	int64_t run_delay; /* the kernel's total, when last read */
	int64_t sleeps; /* inside requests, when last read */
	int64_t queued; /* runnable time that is not charged yet */
	uint64_t request; /* at the last settling */
	int64_t settled; /* its time */
	bool coarse; /* since then, a request was sampled by strides */
	int64_t debts[SONDE_SAMPLE_SLEEP + 1]; /* counted as charged, but not written; negative if too much was */
	struct sonde_waits {
		int64_t due, delay, asleep, runnable; /* by the clocks, by the kernel, and twice by the samples */
	} lately; /* fading sums, over coarse settlings */
	sonde_place last[SONDE_SAMPLE_SLEEP + 1];
	sonde_place long_wait; /* charged up to its time; no stack if there is none */
	uint32_t slept_at[64]; /* stacks lately seen asleep, by their id */
} sonde_time_account;

typedef struct sonde_stream {
	sonde_output *output;
	sonde_feed *feed;
	sonde_ring_state rings[SONDE_SOURCES];

	sonde_request_message request; /* the last that the thread has told of */
	sonde_known_request *requests[SONDE_REQUEST_SLOTS + 1]; /* the last of each slot, or NULL */
	uint32_t request_slots_used;
	uint64_t requests_finished;

	struct sonde_last_throw *throws[SONDE_EXCEPTION_SLOTS];
	uint32_t throw_slots_used;
	sonde_known_site *sites; /* by slot, or NULL */
	uint32_t site_slots_used;
	sonde_node *io_stacks[SONDE_IO_SLOTS];
	sonde_time_account time;
	struct sonde_live_heap *heap;
} sonde_stream;

typedef enum {
	SONDE_DRAIN_ROUTINE,
	SONDE_DRAIN_ALL, /* hold nothing back for later */
	SONDE_DRAIN_LAST, /* the thread is gone */
} sonde_drain;

/* The id of a sonde_labels_message in the segment. */
uint32_t sonde_stream_labels(sonde_stream *stream, const sonde_buffer *labels);
sonde_sample sonde_stream_sample_at(sonde_stream *stream, int kind, const sonde_place *place);
void sonde_stream_write(sonde_stream *stream, const sonde_sample *sample);
void sonde_place_keep(sonde_stream *stream, sonde_place *kept, const sonde_place *place);

#endif
