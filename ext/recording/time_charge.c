#include "time_charge.h"

void sonde_charge_by_shares(sonde_stream *stream, int from, int as, int64_t total, int64_t provisional, int64_t least)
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

void sonde_charge_filler(sonde_stream *stream, sonde_sample_kind kind, int64_t duration, const sonde_place *place)
{
	sonde_place unsampled = {.stamp = {sonde_now(), stream->request.stamp.request}};

	if (duration >= SONDE_US) {
		sonde_sample sample =
			sonde_stream_sample_at(stream, kind | SONDE_SAMPLE_FILLER, place && place->stack ? place : &unsampled);
		sample.values[0] = sonde_microseconds(duration);
		sonde_stream_write(stream, &sample);
	}
}

void sonde_charge_on_credit(sonde_stream *stream, sonde_sample_kind kind, int64_t due)
{
	sonde_time_account *account = &stream->time;
	const sonde_sample *samples = (const sonde_sample *) account->samples.bytes;
	double pull = (double) account->debts[kind] / (double) SONDE_MAX(sonde_now() - account->settled, SONDE_DEBT_MAX);

	pull = SONDE_MAX(SONDE_MIN(pull, 1), -0.75);
	account->debts[kind] += due;
	for (size_t i = 0; i < account->samples.length / sizeof(*samples); i++) {
		if (samples[i].kind == (int) kind) {
			sonde_sample sample = samples[i];
			int64_t weight = (int64_t) sample.values[0] * SONDE_US, heavy = SONDE_STRIDE_MAX;
			double part = SONDE_MIN((double) weight / (double) heavy, 1);
			sample.values[0] = sonde_microseconds(weight + (int64_t) (pull * part * (double) weight));
			account->debts[kind] -= (int64_t) sample.values[0] * SONDE_US;
			sonde_stream_write(stream, &sample);
		}
	}
}

void sonde_charge_debt(sonde_stream *stream, sonde_sample_kind kind, int64_t allowed)
{
	int64_t *debt = &stream->time.debts[kind];

	/* It belongs to no one request. */
	sonde_charge_filler(stream, kind, *debt - allowed, &(sonde_place){stream->output->unsampled, {sonde_now(), 0}});
	*debt = SONDE_MIN(*debt, allowed);
}

/* As far as the clock's `total` allows. */
static void extend_long_wait(sonde_stream *stream, int64_t until, int64_t total, bool goes_on)
{
	sonde_time_account *account = &stream->time;
	sonde_place *place = &account->long_wait;
	int64_t added = SONDE_MIN(until - place->stamp.time, total - account->wait_charged);

	if (added > 0) {
		place->stamp.time = until;
		sonde_charge_filler(stream, SONDE_SAMPLE_SLEEP, added, place);
		account->wait_charged += added;
	}
	if (!goes_on) {
		sonde_place_keep(stream, place, &(sonde_place){0});
	}
}

void sonde_charge_ended_wait(sonde_stream *stream, const sonde_time_message *next)
{
	int64_t ended = -atomic_load(&stream->feed->long_wait.seen);
	int64_t until = ended > 0 && ended <= next->stamp.time ? ended : next->stamp.time - next->duration;

	extend_long_wait(stream, until, sonde_feed_times(stream->feed).wait, false);
}

int64_t sonde_charge_long_wait(sonde_stream *stream, int64_t total, bool closing)
{
	int64_t seen = atomic_load(&stream->feed->long_wait.seen), now = sonde_now();
	int64_t until = seen < 0 ? -seen : closing ? now : seen;

	extend_long_wait(stream, until, total, seen > 0);
	return seen > 0 ? total - (now - until) : total;
}
