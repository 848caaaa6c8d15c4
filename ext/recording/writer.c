#include "writer.h"
#include "arena.h"
#include "copy.h"
#include "drain.h"
#include "log.h"
#include "retentions.h"
#include "signs.h"
#include "sweep.h"
#include "time_limit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Half of the second that a killed process may lose. */
#define FLUSH_GAP (500 * SONDE_MS)
/* So that a small limit on label values does not make a segment of every flush. */
#define CROWD_MIN 100
#define SEGMENT_SPAN_MAX (SONDE_SEGMENT_MAX_SECONDS * SONDE_SECOND)
#define SEGMENT_SIZE_MAX (8 << 20)

static void random_id(sonde_random *random, uint8_t *id)
{
	uint64_t words[] = {sonde_random_next(random), sonde_random_next(random)};
	memcpy(id, words, SONDE_ID_SIZE);
}

static void end_segment(sonde_writer *writer)
{
	sonde_segment_end(&writer->output.segment);
	sonde_spool_leave_file(&writer->spool);
}

static bool begin_segment(sonde_writer *writer)
{
	sonde_segment_header *header = &writer->header;

	random_id(&writer->output.random, header->id);
	header->start = sonde_now();
	header->unix_start = sonde_clock(CLOCK_REALTIME);
	if (!sonde_segment_begin(&writer->output.segment, header)) {
		return false;
	}
	header->sequence++;
	writer->options.describe(&writer->output.segment);
	writer->mode = (sonde_mode){0};
	writer->problems = writer->problems_stored & sonde_log_errors();
	return true;
}

static void write_rate(sonde_segment *segment, const char *key, uint32_t hz)
{
	char text[16];
	snprintf(text, sizeof(text), "%u", hz);
	sonde_segment_meta(segment, sonde_text_of(key), sonde_text_of(text));
}

static void write_mode(sonde_writer *writer, sonde_mode mode)
{
	sonde_segment *segment = &writer->output.segment;

	if (mode.trigger != writer->mode.trigger || mode.reason != writer->mode.reason || mode.hz != writer->mode.hz ||
		mode.hz_asked != writer->mode.hz_asked || mode.adaptive != writer->mode.adaptive) {
		sonde_segment_meta(segment, sonde_text_of("trigger"), sonde_text_of(mode.trigger));
		sonde_segment_meta(segment, sonde_text_of("trigger_reason"), sonde_text_of(mode.reason));
		write_rate(segment, "hz", mode.hz);
		write_rate(segment, "hz_asked", mode.hz_asked);
		write_rate(segment, "hz_least", mode.adaptive ? SONDE_HZ_LEAST : mode.hz);
	}
	writer->mode = mode;
	writer->output.period = mode.hz ? SONDE_SECOND / mode.hz : 0;
	writer->output.cpu_sampled = mode.cpu_sampled;
}

/* Each segment has the warnings. An error is stored once, since it may be long over. */
static void write_problems(sonde_writer *writer)
{
	for (const char *message; (message = sonde_log_next(&writer->problems));) {
		sonde_text text = sonde_text_of(message + strlen(SONDE_LOG_PREFIX));
		char key[32];
		snprintf(key, sizeof(key), SONDE_META_PROBLEM "%08x", (uint32_t) sonde_hash(0, text));
		sonde_segment_meta(&writer->output.segment, sonde_text_of(key), text);
	}
}

static uint64_t take_threads_cost(sonde_writer *writer)
{
	uint64_t before = writer->threads_cost;

	writer->threads_cost = sonde_microseconds(sonde_clock(CLOCK_THREAD_CPUTIME_ID) + SONDE_LOAD(writer->sampler_cpu));
	return writer->threads_cost - before;
}

static void drain_feeds(sonde_writer *writer, sonde_drain how)
{
	uint64_t counters[SONDE_COUNTERS] = {[SONDE_COST_THREADS] = take_threads_cost(writer)};

	for (sonde_feed *feed = atomic_load(&writer->feeds); feed; feed = feed->next) {
		int state = atomic_load(&feed->state);
		if (state != SONDE_FEED_LIVE && state != SONDE_FEED_ENDED) {
			continue;
		}
		if (!feed->stream && !(feed->stream = sonde_stream_create(&writer->output, feed))) {
			continue;
		}
		sonde_stream_drain(feed->stream, state == SONDE_FEED_ENDED ? SONDE_DRAIN_LAST : how, counters);
		if (state == SONDE_FEED_ENDED) {
			sonde_stream_free(feed->stream);
			feed->stream = NULL;
			atomic_store(&feed->state, SONDE_FEED_UNUSED);
		}
	}

	sonde_retentions_write(&writer->output);

	sonde_segment *segment = &writer->output.segment;
	/* The cost alone is not worth a chunk, which would make an idle process look active. */
	bool idle = how != SONDE_DRAIN_LAST && !sonde_segment_has_news(segment);
	for (int i = 0; i < SONDE_COUNTERS; i++) {
		SONDE_ADD(writer->totals[i], counters[i]);
		writer->unwritten[i] += counters[i];
		if (writer->unwritten[i] && !(idle && i >= SONDE_COST_THREADS && i <= SONDE_COST_BASE)) {
			uint32_t name = sonde_segment_string(segment, sonde_text_of(sonde_counter_names[i]));
			SONDE_NUMBERS(&segment->body, name, writer->unwritten[i]);
			sonde_segment_record(segment, SONDE_RECORD_COUNTER);
		}
	}
}

/* A chunk that is lost may have held definitions, so its segment cannot go on. */
static void write_chunk(sonde_writer *writer)
{
	sonde_segment *segment = &writer->output.segment;

	if (!sonde_segment_seal(segment)) {
		return;
	}
	sonde_sweep_make_room(&writer->spool, &segment->chunk);
	bool written = sonde_spool_append(&writer->spool, &segment->header, &segment->chunk);
	SONDE_STORE(writer->failing, !written);
	if (written) {
		memset(writer->unwritten, 0, sizeof(writer->unwritten));
		writer->problems_stored = writer->problems;
		sonde_segment_next_chunk(segment);
		return;
	}
	for (int i = 0; i < SONDE_COUNTERS; i++) {
		SONDE_ADD(writer->totals[i], segment->at_stake[i]);
		writer->unwritten[i] += segment->at_stake[i];
	}
	end_segment(writer);
}

static void flush(sonde_writer *writer, sonde_mode mode, sonde_drain how)
{
	const sonde_spool_options *limits = &writer->options.spool;
	int64_t span = limits->max_age ? SONDE_MIN(limits->max_age / 4, SEGMENT_SPAN_MAX) : SEGMENT_SPAN_MAX;
	uint64_t size = limits->max_size ? SONDE_MIN(limits->max_size / 16, SEGMENT_SIZE_MAX) : SEGMENT_SIZE_MAX;
	sonde_segment *segment = &writer->output.segment;

	/* After a long idle time, adding to the old file would keep its data past max_age. */
	if (!sonde_spool_open(&writer->spool) || sonde_now() - segment->header.start > 2 * span + FLUSH_GAP) {
		end_segment(writer);
	}
	if (segment->dictionaries || begin_segment(writer)) {
		/* Where the disk has no limit, a new segment is better than labels that overflow. */
		bool crowded = !limits->max_size && segment->most_label_values > segment->max_label_values / 2 + CROWD_MIN;
		bool full = crowded || writer->spool.size >= size || sonde_sweep_is_crowded(&writer->spool) ||
			sonde_now() - segment->header.start >= span;
		bool last = how == SONDE_DRAIN_LAST;

		write_mode(writer, mode);
		write_problems(writer);
		drain_feeds(writer, full && !last ? SONDE_DRAIN_ALL : how);
		if (full || last) {
			sonde_buffer_number(&segment->body, last ? SONDE_END_EXITED : SONDE_END_ROTATED);
			sonde_segment_record(segment, SONDE_RECORD_END);
		}
		write_chunk(writer);
		if (full || last) {
			end_segment(writer);
		}
	}
	sonde_spool_close(&writer->spool);
}

static bool has_work(sonde_writer *writer)
{
	for (sonde_feed *feed = atomic_load(&writer->feeds); feed; feed = feed->next) {
		int state = atomic_load(&feed->state);
		if (state == SONDE_FEED_ENDED || (state == SONDE_FEED_LIVE && atomic_load(&feed->open_count))) {
			return true;
		}
		for (int source = 0; state == SONDE_FEED_LIVE && source < SONDE_SOURCES; source++) {
			if (atomic_load(&feed->rings[source].head) != SONDE_LOAD(feed->rings[source].tail)) {
				return true;
			}
		}
	}
	return sonde_copies_are_at_work();
}

static sonde_mode review(sonde_writer *writer)
{
	const char *directory = writer->options.spool.path;

	if (writer->options.takes_questions) {
		SONDE_STORE(writer->question, sonde_signs_question(directory));
	}
	return writer->options.review(sonde_signs_boost(directory));
}

/* Until the deadline, a call, or the end of a copy. */
static void rest(sonde_writer *writer, int64_t deadline)
{
	while (sonde_copies_are_at_work() && sonde_now() + SONDE_COPY_WATCH < deadline) {
		if (sonde_wakeup_wait(&writer->thread.wakeup, sonde_now() + SONDE_COPY_WATCH) || sonde_copies_tend(false)) {
			return;
		}
	}
	sonde_wakeup_wait(&writer->thread.wakeup, deadline);
}

static void free_output(sonde_writer *writer)
{
	for (sonde_feed *feed = atomic_load(&writer->feeds); feed; feed = feed->next) {
		if (feed->stream) {
			sonde_stream_free(feed->stream);
		}
	}
	sonde_retentions_free(&writer->output);
	sonde_node_assign(&writer->output.stacks, &writer->output.unsampled, NULL);
	sonde_node_assign(&writer->output.stacks, &writer->output.untracked, NULL);
	sonde_arena_close();
}

static void run(void *argument)
{
	sonde_writer *writer = argument;
	sonde_background *thread = &writer->thread;
	int64_t deadline = sonde_now() + FLUSH_GAP, refunded = 0;

	sonde_arena_open();
	sonde_random_seed(&writer->output.random);
	random_id(&writer->output.random, writer->header.process_id);
	writer->output.unsampled = sonde_node_marker(&writer->output.stacks, SONDE_MARKER_UNSAMPLED);
	writer->output.untracked = sonde_node_marker(&writer->output.stacks, SONDE_MARKER_UNTRACKED);
	review(writer);
	SONDE_ADD(writer->epoch, 1);
	/* So that `sonde top` and `sonde boost` find the spool before the first flush. */
	sonde_spool_open(&writer->spool);
	sonde_spool_close(&writer->spool);

	for (bool stopping = false; !stopping;) {
		if (!atomic_load(&thread->stopping) &&
			atomic_load(&writer->flushes_asked) == SONDE_LOAD(writer->flushes_done)) {
			rest(writer, deadline);
		}
		stopping = atomic_load(&thread->stopping);
		uint32_t asked = atomic_load(&writer->flushes_asked);
		bool on_time = sonde_now() >= deadline, idle = on_time && !has_work(writer);

		sonde_copies_tend(stopping);
		if (on_time) {
			deadline = sonde_now() + FLUSH_GAP;
			SONDE_ADD(writer->epoch, 1);
		}
		if (stopping) {
			flush(writer, review(writer), SONDE_DRAIN_LAST);
		} else {
			bool all = idle || asked != SONDE_LOAD(writer->flushes_done);
			flush(writer, review(writer), all ? SONDE_DRAIN_ALL : SONDE_DRAIN_ROUTINE);
		}
		atomic_store(&writer->flushes_done, asked);
		sonde_time_limit_refund(&refunded);

		if (idle && !stopping) {
			atomic_store(&thread->parked, true);
			if (!has_work(writer)) {
				sonde_wakeup_wait(&thread->wakeup, SONDE_FOREVER);
			}
			/* A boost that came meanwhile applies to the request that woke us. */
			review(writer);
			atomic_store(&thread->parked, false);
			SONDE_ADD(writer->epoch, 1);
			deadline = sonde_now() + FLUSH_GAP;
		}
	}
	atomic_store(&writer->finished, true);
	free_output(writer);
}

sonde_writer *sonde_writer_create(const sonde_writer_options *options)
{
	sonde_writer *writer = calloc(1, sizeof(*writer));

	if (writer) {
		writer->options = *options;
		writer->spool = (sonde_spool){.options = options->spool, .directory = -1, .file = -1};
		writer->header.pid = getpid();
		writer->output.segment.max_label_values = options->max_label_values;
	}
	return writer;
}

bool sonde_writer_start(sonde_writer *writer)
{
	return sonde_background_start(&writer->thread, "sonde-writer", run, writer);
}

void sonde_writer_add_feed(sonde_writer *writer, sonde_feed *feed)
{
	feed->next = atomic_load(&writer->feeds);
	while (!atomic_compare_exchange_weak(&writer->feeds, &feed->next, feed)) {
	}
}

bool sonde_writer_flush(sonde_writer *writer)
{
	if (!writer->thread.running) {
		return false;
	}
	uint32_t ticket = atomic_fetch_add(&writer->flushes_asked, 1) + 1;
	int64_t deadline = sonde_writer_deadline();
	bool done;

	sonde_wakeup_send(&writer->thread.wakeup);
	while (!(done = (int32_t) (atomic_load(&writer->flushes_done) - ticket) >= 0) && sonde_pause_before(deadline)) {
	}
	return done && !SONDE_LOAD(writer->failing);
}

void sonde_writer_finish(sonde_writer *writer)
{
	int64_t deadline = sonde_writer_deadline();

	sonde_background_ask_to_stop(&writer->thread);
	while (writer->thread.running && !atomic_load(&writer->finished) && sonde_pause_before(deadline)) {
	}
}

void sonde_writer_free(sonde_writer *writer)
{
	free(writer);
}

uint64_t sonde_writer_count(sonde_writer *writer, sonde_counter counter)
{
	uint64_t count = SONDE_LOAD(writer->totals[counter]);

	for (sonde_feed *feed = atomic_load(&writer->feeds); feed; feed = feed->next) {
		count += SONDE_LOAD(feed->counters[counter]);
	}
	return count;
}
