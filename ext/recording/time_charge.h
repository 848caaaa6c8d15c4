/* The ways in which a thread's time account writes what its clocks say is due. Writer thread. */
#ifndef SONDE_TIME_CHARGE_H
#define SONDE_TIME_CHARGE_H

#include "stream.h"

/* Coarse samples make up for a debt within about so much of their own time. Chance seldom explains a larger one. */
#define SONDE_DEBT_MAX (500 * SONDE_MS)

/* Shares `total` among the samples of one kind by their provisional values, which add up to `provisional`. Shares under
 * `least` are passed on to the next sample. */
void sonde_charge_by_shares(sonde_stream *stream, int from, int as, int64_t total, int64_t provisional, int64_t least);
/* At `place`, or under [unsampled] if that is NULL or has no stack. */
void sonde_charge_filler(sonde_stream *stream, sonde_sample_kind kind, int64_t duration, const sonde_place *place);
/* For coarse samples. They are too few to be scaled to the clock: each would shrink the scale that it gets, and slow
 * requests would take the time of short ones. So the difference stays as a debt, and only that of earlier flushes moves
 * the weights, which cannot favour any sample. The heavier one is, the more it has caused it. */
void sonde_charge_on_credit(sonde_stream *stream, sonde_sample_kind kind, int64_t due);
/* Writes off what exceeds `allowed`. */
void sonde_charge_debt(sonde_stream *stream, sonde_sample_kind kind, int64_t allowed);
/* At the sampler's next sample. If the writer has stalled, the feed may tell of a later wait by now. */
void sonde_charge_ended_wait(sonde_stream *stream, const sonde_time_message *next);
/* Returns how much of `total` is ready to be settled: not the time since the last look. */
int64_t sonde_charge_long_wait(sonde_stream *stream, int64_t total, bool closing);

#endif
