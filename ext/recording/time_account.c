#include "time_account.h"
#include "background.h"
#include "time_charge.h"

#include <stdlib.h>

/* Sleep that this many ticks in a row have missed is more likely time that a hypervisor took. */
#define PLAUSIBLY_MISSED 8
/* CPU samples that are so many, or stand for so many ticks, can be scaled to the clock without slant. */
#define ENOUGH_SAMPLES 16
#define ENOUGH_CPU (160 * SONDE_MS)
#define CPU_RESERVE_MAX (50 * SONDE_MS)
#define SMOOTHING 8
/* In settlings. */
#define WAITS_MEMORY 32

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

/* How long the thread has been runnable without running since the last call. */
static int64_t take_run_delay(sonde_stream *stream)
{
	char text[96];
	const char *second_field = strchr(sonde_task_read(stream->feed->tid, "schedstat", text, sizeof(text)), ' ');
	int64_t before = stream->time.run_delay;

	stream->time.run_delay = second_field ? strtoll(second_field, NULL, 10) : before;
	return stream->time.run_delay - before;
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
		sonde_charge_filler(stream, SONDE_SAMPLE_CPU, total - account->cpu_charged,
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
	int64_t coarse_until = SONDE_MAX(SONDE_LOAD(stream->feed->coarse_until), SONDE_LOAD(stream->feed->slowed_until));
	account->coarse = coarse_until && coarse_until + SONDE_STRIDE_MAX > account->settled;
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
	if (account->coarse && !blind) {
		sonde_charge_on_credit(stream, SONDE_SAMPLE_CPU, due);
	} else {
		due = blind ? SONDE_MIN(due, sampled) : closing ? due : cpu_for_samples(sampled, due, account->period);
		sonde_charge_by_shares(stream, SONDE_SAMPLE_CPU, SONDE_SAMPLE_CPU, due, sampled, 0);
	}
	sonde_charge_by_shares(
		stream, FELL_ASLEEP, SONDE_SAMPLE_CPU | SONDE_SAMPLE_FILLER, unseen, seen[FELL_ASLEEP], account->period / 4);
	account->cpu_charged += due + unseen;
}

static void settle_cpu(sonde_stream *stream, const int64_t *seen, bool closing)
{
	sonde_time_account *account = &stream->time;
	int64_t total = account->cpu_total;
	bool blind = !stream->output->cpu_sampled || SONDE_LOAD(stream->feed->counters[SONDE_DROPPED_SAMPLES]);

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

/* The kernel's count of runnable time includes time between requests, so there the samples bound it. */
static int64_t delay_inside_requests(struct sonde_waits waits, int64_t uncharged)
{
	int64_t all = waits.runnable + waits.asleep;
	int64_t by_share =
		all > waits.due ? (int64_t) ((double) waits.due * (double) waits.runnable / (double) all) : waits.runnable;

	return SONDE_MIN(waits.delay, SONDE_MAX(by_share, waits.due - uncharged - waits.asleep));
}

static void fade(int64_t *sum, int64_t added)
{
	*sum += added - *sum / WAITS_MEMORY;
}

/* How much of `due` the thread has been runnable for. */
static int64_t take_queued(sonde_stream *stream, const int64_t *seen, int64_t due)
{
	sonde_time_account *account = &stream->time;
	struct sonde_waits *lately = &account->lately;
	struct sonde_waits now = {
		due, take_run_delay(stream), seen[SONDE_SAMPLE_SLEEP], seen[SONDE_SAMPLE_QUEUE] + seen[WOKEN]};
	uint64_t request = atomic_load(&stream->feed->request);
	bool in_one_request = request && request == account->request;
	int64_t delay = in_one_request ? now.delay : delay_inside_requests(now, account->queued);

	/* One flush has too few coarse samples for a bound. */
	if (account->coarse && !in_one_request) {
		fade(&lately->due, due - account->queued);
		fade(&lately->delay, now.delay);
		fade(&lately->asleep, now.asleep);
		fade(&lately->runnable, now.runnable);
		double part = (double) delay_inside_requests(*lately, 0) / (double) SONDE_MAX(lately->delay, 1);
		delay = (int64_t) (part * (double) now.delay);
	}
	account->request = request;
	return SONDE_MIN(account->queued + delay, due);
}

static void settle_waits(sonde_stream *stream, const int64_t *seen, int64_t total, bool closing)
{
	sonde_time_account *account = &stream->time;
	int64_t period = stream->output->period, due = SONDE_MAX(total - account->wait_charged, 0);
	int64_t queued = take_queued(stream, seen, due), asleep = due - queued;
	bool lost = SONDE_LOAD(stream->feed->counters[SONDE_DROPPED_SAMPLES]), on_credit = account->coarse && !lost;

	/* Where samples were lost, or there is no sampler, nothing says where the excess went. */
	int64_t leeway = on_credit ? SONDE_DEBT_MAX - account->debts[SONDE_SAMPLE_SLEEP] : PLAUSIBLY_MISSED * period;
	int64_t excess = asleep - (2 * seen[SONDE_SAMPLE_SLEEP] + SONDE_MAX(leeway, 0));
	if (excess > 0) {
		asleep -= excess;
		if (lost || excess > seen[SONDE_SAMPLE_CPU] + seen[SONDE_SAMPLE_QUEUE] + seen[WOKEN]) {
			sonde_charge_filler(stream, SONDE_SAMPLE_SLEEP, excess, NULL);
			account->wait_charged += excess;
		} else {
			queued += excess;
		}
	}

	if (on_credit) {
		sonde_charge_on_credit(stream, SONDE_SAMPLE_SLEEP, asleep);
	} else if (seen[SONDE_SAMPLE_SLEEP]) {
		sonde_charge_by_shares(stream, SONDE_SAMPLE_SLEEP, SONDE_SAMPLE_SLEEP, asleep, seen[SONDE_SAMPLE_SLEEP], 0);
	} else if (closing && account->last[SONDE_SAMPLE_SLEEP].stack) {
		sonde_charge_filler(stream, SONDE_SAMPLE_SLEEP, asleep, &account->last[SONDE_SAMPLE_SLEEP]);
	} else if (closing) {
		sonde_charge_filler(stream, SONDE_SAMPLE_SLEEP, asleep, NULL);
	} else {
		asleep = 0;
	}

	/* Where the sampler shares a CPU with the thread, it finds it runnable because it has just preempted it. That
	 * hardly happens in a call that sleeps, so there the samples are taken at their word, as far as the sampler's own
	 * doing leaves room, and the others share the rest. */
	int64_t preempted = atomic_exchange(&stream->feed->preempted, 0);
	if (seen[WOKEN]) {
		int64_t woken = seen[SONDE_SAMPLE_QUEUE] ? SONDE_MIN(seen[WOKEN], SONDE_MAX(queued - preempted, 0)) : queued;
		sonde_charge_by_shares(stream, WOKEN, SONDE_SAMPLE_QUEUE, woken, seen[WOKEN], 0);
		account->wait_charged += woken;
		queued -= woken;
	}
	account->queued = 0;
	if (seen[SONDE_SAMPLE_QUEUE]) {
		sonde_charge_by_shares(stream, SONDE_SAMPLE_QUEUE, SONDE_SAMPLE_QUEUE, queued, seen[SONDE_SAMPLE_QUEUE], 0);
	} else if (seen[SONDE_SAMPLE_CPU] && (queued >= period || closing)) {
		sonde_charge_by_shares(
			stream, SONDE_SAMPLE_CPU, SONDE_SAMPLE_QUEUE | SONDE_SAMPLE_FILLER, queued, seen[SONDE_SAMPLE_CPU], period);
	} else if (closing || queued > PLAUSIBLY_MISSED * period) {
		sonde_charge_filler(stream, SONDE_SAMPLE_QUEUE, queued, &account->last[SONDE_SAMPLE_CPU]);
	} else {
		account->queued = queued;
	}
	account->wait_charged += asleep + queued - account->queued;
}

void sonde_time_account_add(
	sonde_stream *stream, uint32_t kind, const sonde_time_message *message, const sonde_place *place)
{
	bool repeats = kind & SONDE_TIME_REPEATS;
	int64_t duration = message->duration;
	sonde_sample sample = sonde_stream_sample_at(stream, FELL_ASLEEP, place);
	int64_t period = SONDE_MAX(stream->time.period, 1);

	if (stream->time.long_wait.stack && kind != SONDE_SAMPLE_CPU) {
		sonde_charge_ended_wait(stream, message);
	}
	if (kind & SONDE_TIME_LASTS) {
		sonde_place_keep(stream, &stream->time.long_wait, place);
	}
	kind &= ~(SONDE_TIME_REPEATS | SONDE_TIME_LASTS);
	if (kind == SONDE_SAMPLE_SLEEP && !repeats) {
		sample.values[0] = stream->time.coarse ? SONDE_MAX(duration / period, 1) : 1;
		sonde_buffer_add(&stream->time.samples, &sample, sizeof(sample));
	}
	if (kind == SONDE_SAMPLE_CPU) {
		/* Part of a long delay in the signal may have been written off already. */
		int64_t usual = stream->time.coarse ? 2 * SONDE_STRIDE_MAX : period;
		duration = SONDE_MIN(duration, SONDE_MAX(message->cpu - stream->time.cpu_charged, usual));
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

void sonde_time_account_settle(sonde_stream *stream, sonde_drain how)
{
	sonde_time_account *account = &stream->time;
	const sonde_sample *samples = (const sonde_sample *) account->samples.bytes;
	sonde_times times = sonde_feed_times(stream->feed);
	bool closing = how == SONDE_DRAIN_LAST;
	int64_t seen[KINDS] = {0};

	for (size_t i = 0; i < account->samples.length / sizeof(*samples); i++) {
		seen[samples[i].kind] += (int64_t) samples[i].values[0] * SONDE_US;
	}
	account->cpu_total = SONDE_MAX(times.cpu, account->cpu_total);
	if (stream->output->period) {
		settle_cpu(stream, seen, closing);
		if (account->long_wait.stack) {
			times.wait = sonde_charge_long_wait(stream, times.wait, closing);
		}
		if (closing || account->samples.length || times.wait > account->wait_charged) {
			settle_waits(stream, seen, times.wait, closing);
		}
		sonde_charge_debt(stream, SONDE_SAMPLE_CPU, closing ? 0 : SONDE_DEBT_MAX);
		if (closing) {
			sonde_charge_debt(stream, SONDE_SAMPLE_SLEEP, 0);
		}
	}
	account->settled = sonde_now();
	sonde_buffer_clear(&account->samples);
}
