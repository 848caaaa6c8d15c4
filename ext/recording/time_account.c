#include "time_account.h"
#include "background.h"

#include <stdlib.h>

/* Sleep that this many ticks in a row have missed is more likely time that a hypervisor took. */
#define PLAUSIBLY_MISSED 8
/* CPU samples that are so many, or stand for so many ticks, can be scaled to the clock without slant. */
#define ENOUGH_SAMPLES 16
#define ENOUGH_CPU (160 * SONDE_MS)
#define CPU_RESERVE_MAX (50 * SONDE_MS)
#define SMOOTHING 8

/* Provisional kinds. */
enum {
	WOKEN = SONDE_SAMPLE_QUEUE + 1, /* runnable at a place where the thread has been seen asleep */
	FELL_ASLEEP, /* stands beside the first sample of a sleep */
	KINDS,
};

/* The CPU time since the last sample is shared among the next ones. Given to this one alone, it would slight the code
 * after a sleep, and favour system calls, where a sampler that was kept waiting tends to get its turn. */
int64_t sonde_time_account_weigh(int64_t *weighed, int64_t cpu, int64_t period)
{
	int64_t weight = SONDE_MAX(period + (cpu - *weighed - period) / SMOOTHING, period / SMOOTHING);

	*weighed = SONDE_MIN(*weighed + weight, cpu + SMOOTHING * period);
	return weight;
}

void sonde_time_account_add(
	sonde_stream *stream, uint32_t kind, const sonde_time_message *message, const sonde_place *place)
{
	bool repeats = kind & SONDE_TIME_REPEATS;
	int64_t duration = message->duration;
	sonde_sample sample = sonde_stream_sample_at(stream, FELL_ASLEEP, place);

	kind &= ~SONDE_TIME_REPEATS;
	if (kind == SONDE_SAMPLE_SLEEP && !repeats) {
		sample.values[0] = 1;
		sonde_buffer_add(&stream->time.samples, &sample, sizeof(sample));
	}
	if (kind == SONDE_SAMPLE_CPU) {
		/* Part of a long delay in the signal may have been written off already. */
		duration = SONDE_MIN(duration, SONDE_MAX(message->cpu - stream->time.cpu_charged, stream->time.period));
		stream->time.cpu_sampled = SONDE_MAX(stream->time.cpu_sampled, message->cpu);
	}
	sample.kind = (int) kind;
	sample.values[0] = sonde_microseconds(duration);
	uint32_t *slept_at = &stream->time.slept_at[sample.stack % SONDE_COUNT(stream->time.slept_at)];
	if (kind == SONDE_SAMPLE_SLEEP) {
		*slept_at = sample.stack;
	} else if (kind == SONDE_SAMPLE_QUEUE && *slept_at == sample.stack) {
		sample.kind = WOKEN;
	}
	if (kind != SONDE_SAMPLE_QUEUE) {
		sonde_place_keep(stream, &stream->time.last[kind], place);
	}
	sonde_buffer_add(&stream->time.samples, &sample, sizeof(sample));
}

/* How long the thread has been runnable without running since the last call. */
static int64_t take_run_delay(sonde_stream *stream)
{
	char text[96];
	const char *second_field = strchr(sonde_task_read(stream->feed->tid, "schedstat", text, sizeof(text)), ' ');
	int64_t before = stream->time.run_delay;

	stream->time.run_delay = second_field ? strtoll(second_field, NULL, 10) : before;
	return stream->time.run_delay - before;
}

/* Shares `total` among the samples of one kind by their provisional values, which add up to `provisional`. Shares under
 * `least` are passed on to the next sample. */
static void spread(sonde_stream *stream, int from, int as, int64_t total, int64_t provisional, int64_t least)
{
	const sonde_sample *samples = (const sonde_sample *) stream->time.samples.bytes;
	int64_t seen = 0, given = 0;

	for (size_t i = 0; i < stream->time.samples.length / sizeof(*samples); i++) {
		if (samples[i].kind == from) {
			seen += (int64_t) samples[i].values[0] * SONDE_US;
			int64_t due = (int64_t) ((double) total * (double) seen / (double) provisional) - given;
			if (due >= least || seen == provisional) {
				sonde_sample sample = samples[i];
				sample.kind = as;
				sample.values[0] = sonde_microseconds(due);
				given += (int64_t) sample.values[0] * SONDE_US;
				sonde_stream_write(stream, &sample);
			}
		}
	}
}

static void fill(sonde_stream *stream, sonde_sample_kind kind, int64_t duration, const sonde_place *place)
{
	sonde_place unsampled = {.stamp = {sonde_now(), stream->request.stamp.request}};

	if (duration >= SONDE_US) {
		sonde_sample sample =
			sonde_stream_sample_at(stream, kind | SONDE_SAMPLE_FILLER, place && place->stack ? place : &unsampled);
		sample.values[0] = sonde_microseconds(duration);
		sonde_stream_write(stream, &sample);
	}
}

/* The kernel charges a thread for waking an idle CPU, but no trigger sees that: the thread is not yet running. So the
 * code after a sleep gets it. It is between none and all of what a sleep costs, and half is taken for it. */
static int64_t take_unseen_cpu(sonde_stream *stream)
{
	int64_t before = stream->time.sleeps;

	stream->time.sleeps = SONDE_MAX(sonde_feed_sleeps(stream->feed), before);
	return (stream->time.sleeps - before) * SONDE_LOAD(stream->feed->sleep_cost) / 2;
}

/* CPU time that may stay uncharged, so that a sample in a short request finds its weight waiting. */
static int64_t cpu_reserve(int64_t period)
{
	return SONDE_MIN(3 * period, CPU_RESERVE_MAX);
}

/* Whether chance explains that there is no sample for the CPU time up to `total`. */
static bool is_near_last_sample(const sonde_time_account *account, int64_t total)
{
	return total - account->cpu_sampled <= PLAUSIBLY_MISSED * SONDE_MAX(account->period, SONDE_MS);
}

static void write_off_cpu(sonde_stream *stream, int64_t total, bool at_last_sample)
{
	sonde_time_account *account = &stream->time;

	if (total > account->cpu_charged) {
		fill(stream, SONDE_SAMPLE_CPU, total - account->cpu_charged,
			at_last_sample ? &account->last[SONDE_SAMPLE_CPU] : NULL);
		account->cpu_charged = total;
	}
}

void sonde_time_account_open(sonde_stream *stream)
{
	sonde_time_account *account = &stream->time;

	/* What a coarse rate has left over would swamp the first request of a boost. */
	if (stream->output->period < account->period) {
		write_off_cpu(stream, account->cpu_total, is_near_last_sample(account, account->cpu_total));
	}
	account->period = stream->output->period;
}

/* How much of `due` the CPU samples get, whose provisional values add up to `sampled`. A few samples keep near those
 * values: scaled to the clock at once, a lone one would weigh more the later in its request it came. */
static int64_t cpu_for_samples(int64_t sampled, int64_t due, int64_t period)
{
	double part = SONDE_MIN((double) sampled / (double) SONDE_MIN(ENOUGH_SAMPLES * period, ENOUGH_CPU), 1);
	int64_t excess = SONDE_MAX(due - sampled - cpu_reserve(period), 0);

	return SONDE_MIN(due, sampled + (int64_t) (part * (double) excess));
}

/* The CPU time after the last sample waits for the next, which may be held up by a long system call. */
static void write_cpu_samples(sonde_stream *stream, const int64_t *seen, bool closing, bool blind)
{
	sonde_time_account *account = &stream->time;
	bool to_the_end = closing && is_near_last_sample(account, account->cpu_total);
	int64_t until = to_the_end ? account->cpu_total : SONDE_MIN(account->cpu_sampled, account->cpu_total);
	int64_t due = SONDE_MAX(until - account->cpu_charged, 0), sampled = seen[SONDE_SAMPLE_CPU];
	int64_t unseen = seen[FELL_ASLEEP] ? take_unseen_cpu(stream) : 0;

	unseen = SONDE_MIN(unseen, due / 2);
	due -= unseen;
	if (blind) {
		due = SONDE_MIN(due, sampled);
	} else if (!closing) {
		due = cpu_for_samples(sampled, due, account->period);
	}
	spread(stream, SONDE_SAMPLE_CPU, SONDE_SAMPLE_CPU, due, sampled, 0);
	spread(stream, FELL_ASLEEP, SONDE_SAMPLE_CPU | SONDE_SAMPLE_FILLER, unseen, seen[FELL_ASLEEP], account->period / 4);
	account->cpu_charged += due + unseen;
}

static void settle_cpu(sonde_stream *stream, const int64_t *seen, int64_t total, bool closing)
{
	sonde_time_account *account = &stream->time;
	bool blind = !stream->output->cpu_sampled || SONDE_LOAD(stream->feed->counters[SONDE_DROPPED_SAMPLES]);

	account->cpu_total = total;
	if (seen[SONDE_SAMPLE_CPU]) {
		write_cpu_samples(stream, seen, closing, blind);
	}
	/* A backlog of a second means that the trigger is blocked, or that the thread runs only between ticks. */
	if (blind || total - account->cpu_charged > SONDE_SECOND + 2 * account->period) {
		write_off_cpu(stream, total, false);
	} else if (closing) {
		write_off_cpu(stream, total, is_near_last_sample(account, total));
	}
}

static void settle_waits(sonde_stream *stream, const int64_t *seen, int64_t total, bool closing)
{
	sonde_time_account *account = &stream->time;
	int64_t period = stream->output->period, due = SONDE_MAX(total - account->wait_charged, 0);

	/* The kernel's count of runnable time includes time between requests, so there the samples bound it. */
	int64_t delay = take_run_delay(stream);
	uint64_t request = atomic_load(&stream->feed->request);
	if (!request || request != account->request) {
		int64_t runnable = seen[SONDE_SAMPLE_QUEUE] + seen[WOKEN], all = runnable + seen[SONDE_SAMPLE_SLEEP];
		int64_t by_share = all > due ? (int64_t) ((double) due * (double) runnable / (double) all) : runnable;
		delay = SONDE_MIN(delay, SONDE_MAX(by_share, due - account->queued - seen[SONDE_SAMPLE_SLEEP]));
	}
	account->request = request;
	int64_t queued = SONDE_MIN(account->queued + delay, due), asleep = due - queued;

	/* Where samples were lost, or there is no sampler, nothing says where the excess went. */
	int64_t excess = asleep - (2 * seen[SONDE_SAMPLE_SLEEP] + PLAUSIBLY_MISSED * period);
	if (excess > 0) {
		asleep -= excess;
		if (SONDE_LOAD(stream->feed->counters[SONDE_DROPPED_SAMPLES]) ||
			excess > seen[SONDE_SAMPLE_CPU] + seen[SONDE_SAMPLE_QUEUE] + seen[WOKEN]) {
			fill(stream, SONDE_SAMPLE_SLEEP, excess, NULL);
			account->wait_charged += excess;
		} else {
			queued += excess;
		}
	}

	if (seen[SONDE_SAMPLE_SLEEP]) {
		spread(stream, SONDE_SAMPLE_SLEEP, SONDE_SAMPLE_SLEEP, asleep, seen[SONDE_SAMPLE_SLEEP], 0);
	} else if (closing && account->last[SONDE_SAMPLE_SLEEP].stack) {
		fill(stream, SONDE_SAMPLE_SLEEP, asleep, &account->last[SONDE_SAMPLE_SLEEP]);
	} else if (closing) {
		fill(stream, SONDE_SAMPLE_SLEEP, asleep, NULL);
	} else {
		asleep = 0;
	}

	/* Where the sampler shares a CPU with the thread, it finds it runnable because it has just preempted it. That
	 * hardly happens in a call that sleeps, so there the samples are taken at their word, as far as the sampler's own
	 * doing leaves room, and the others share the rest. */
	int64_t preempted = atomic_exchange(&stream->feed->preempted, 0);
	if (seen[WOKEN]) {
		int64_t woken = seen[SONDE_SAMPLE_QUEUE] ? SONDE_MIN(seen[WOKEN], SONDE_MAX(queued - preempted, 0)) : queued;
		spread(stream, WOKEN, SONDE_SAMPLE_QUEUE, woken, seen[WOKEN], 0);
		account->wait_charged += woken;
		queued -= woken;
	}
	account->queued = 0;
	if (seen[SONDE_SAMPLE_QUEUE]) {
		spread(stream, SONDE_SAMPLE_QUEUE, SONDE_SAMPLE_QUEUE, queued, seen[SONDE_SAMPLE_QUEUE], 0);
	} else if (seen[SONDE_SAMPLE_CPU] && (queued >= period || closing)) {
		spread(
			stream, SONDE_SAMPLE_CPU, SONDE_SAMPLE_QUEUE | SONDE_SAMPLE_FILLER, queued, seen[SONDE_SAMPLE_CPU], period);
	} else if (closing || queued > PLAUSIBLY_MISSED * period) {
		fill(stream, SONDE_SAMPLE_QUEUE, queued, &account->last[SONDE_SAMPLE_CPU]);
	} else {
		account->queued = queued;
	}
	account->wait_charged += asleep + queued - account->queued;
}

void sonde_time_account_settle(sonde_stream *stream, sonde_drain how)
{
	const sonde_sample *samples = (const sonde_sample *) stream->time.samples.bytes;
	int64_t seen[KINDS] = {0};

	for (size_t i = 0; i < stream->time.samples.length / sizeof(*samples); i++) {
		seen[samples[i].kind] += (int64_t) samples[i].values[0] * SONDE_US;
	}
	if (stream->output->period) {
		sonde_times times = sonde_feed_times(stream->feed);
		bool closing = how == SONDE_DRAIN_LAST;

		settle_cpu(stream, seen, times.cpu, closing);
		if (closing || stream->time.samples.length || times.wait > stream->time.wait_charged) {
			settle_waits(stream, seen, times.wait, closing);
		}
	}
	sonde_buffer_clear(&stream->time.samples);
}
