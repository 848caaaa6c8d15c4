/* The thread that empties the rings into the spool. It is the only one that touches the disk, so a stalled disk costs
 * only data. */
#ifndef SONDE_WRITER_H
#define SONDE_WRITER_H

#include "background.h"
#include "spool.h"
#include "stream.h"

/* The longest that PHP ever waits for the writer. */
#ifndef SONDE_WRITER_PATIENCE /* sanitized builds are slow */
#define SONDE_WRITER_PATIENCE (200 * SONDE_MS)
#endif

static inline int64_t sonde_writer_deadline(void)
{
	return sonde_now() + SONDE_WRITER_PATIENCE - 5 * SONDE_MS;
}

/* How time is being sampled. The strings are constants. */
typedef struct {
	const char *trigger;
	const char *reason;
	uint32_t hz; /* 0 when time is not recorded */
	uint32_t hz_asked;
	bool cpu_sampled;
	bool adaptive; /* the rate falls under load and in long waits */
} sonde_mode;

typedef struct {
	sonde_spool_options spool;
	uint32_t max_label_values;
	bool takes_questions;
	/* Writer thread. Adds the process's metadata to a new segment. */
	void (*describe)(sonde_segment *segment);
	/* Writer thread, before each flush. Applies a boost, or 0 for none. */
	sonde_mode (*review)(uint32_t boost_hz);
} sonde_writer_options;

typedef struct {
	sonde_background thread;
	sonde_feed *_Atomic feeds;
	/* Advances about twice a second while there is work: a clock that costs the probes one load. */
	_Atomic uint32_t epoch;
	_Atomic uint64_t totals[SONDE_COUNTERS];
	_Atomic uint32_t flushes_asked, flushes_done;
	_Atomic int64_t question; /* from sonde_signs_question() */
	_Atomic int64_t sampler_cpu; /* as the sampler last read its own clock */
	_Atomic bool failing; /* the last chunk was lost */
	_Atomic bool finished; /* the last chunk is written */

	/* The rest belongs to the writer thread. */
	sonde_writer_options options;
	sonde_segment_header header;
	sonde_spool spool;
	sonde_mode mode; /* as the segment last said */
	uint32_t problems, problems_stored; /* bits of the log: not to be written to this segment, and in the spool */
	uint64_t unwritten[SONDE_COUNTERS];
	uint64_t threads_cost; /* counted so far */
	sonde_output output;
} sonde_writer;

sonde_writer *sonde_writer_create(const sonde_writer_options *options);
bool sonde_writer_start(sonde_writer *writer);
/* Any thread. The feed stays listed until the writer is freed. */
void sonde_writer_add_feed(sonde_writer *writer, sonde_feed *feed);
/* A PHP thread. True if all that was recorded so far is in the spool. */
bool sonde_writer_flush(sonde_writer *writer);
/* For a process that is about to end: writes all that there is, and stops the thread. Async-signal-safe. */
void sonde_writer_finish(sonde_writer *writer);
/* Any thread. The total so far; it may read low while the writer moves a count. */
uint64_t sonde_writer_count(sonde_writer *writer, sonde_counter counter);
/* After the thread has ended, or in a forked child. */
void sonde_writer_free(sonde_writer *writer);

#endif
