/* Keeps a probe near a number of samples a second by stretching its interval. Each doubling grants a run of samples and
 * each halving takes one back, so a burst is seen in detail and the long-run rate still holds. PHP thread only. */
#ifndef SONDE_PACER_H
#define SONDE_PACER_H

#include "recording/base.h"

#define SONDE_PACER_RUN 256
#define SONDE_PACER_SHIFT_MAX 30
/* What a sample may cost and still count as one. */
#define SONDE_PACER_EFFORT (16 * SONDE_US)
/* A run holds at least this many costly samples, or totals would be left to chance. */
#define SONDE_PACER_LEAST_RUN 16

typedef struct {
	uint32_t shift; /* the interval is stretched by 2 to this power */
	uint32_t epoch; /* of the last refill */
	int64_t credit; /* in samples */
	int64_t refilled;
} sonde_pacer;

/* `epoch` is the writer's. */
static inline bool sonde_pacer_needs_refill(const sonde_pacer *pacer, uint32_t epoch)
{
	return __builtin_expect(pacer->epoch != epoch, 0) || __builtin_expect(!pacer->refilled, 0);
}

/* `burst` samples can be saved up. */
static inline void sonde_pacer_refill(sonde_pacer *pacer, uint32_t epoch, uint32_t rate, uint32_t burst, int64_t now)
{
	int64_t elapsed = SONDE_MIN(now - pacer->refilled, 3600 * SONDE_SECOND);

	pacer->credit += pacer->refilled ? elapsed / SONDE_MS * rate / 1000 : burst;
	for (; pacer->shift > 0 && pacer->credit >= SONDE_PACER_RUN + rate / 2; pacer->shift--) {
		pacer->credit -= SONDE_PACER_RUN;
	}
	pacer->credit = SONDE_MIN(pacer->credit, (int64_t) SONDE_MAX(burst, SONDE_PACER_RUN + rate));
	pacer->epoch = epoch;
	pacer->refilled = now;
}

/* How many samples one counts as, whose stack took `effort` to read. However high the rate and however deep the stack,
 * costly samples then take about one part in `spacing` of the time at most. `timed` is the CPU time that it took, or 0
 * if that is unknown. It keeps the bound where effort is counted too low, as when a sandbox makes system calls dear. */
static inline int64_t sonde_pacer_price(int64_t effort, int64_t timed, uint32_t rate, int64_t spacing)
{
	int64_t cost = SONDE_MAX(effort, timed);

	if (cost < SONDE_PACER_EFFORT) {
		return 1;
	}
	int64_t price = SONDE_MIN(1 + effort / SONDE_PACER_EFFORT, SONDE_PACER_RUN / SONDE_PACER_LEAST_RUN);
	return SONDE_MAX(price, spacing * SONDE_MIN(cost, 10 * SONDE_MS) * rate / SONDE_SECOND);
}

/* How long no CPU sample is taken after one that took `cost`, so that the program keeps four fifths of its time. The
 * next sample stands for that time wherever it falls, so a longer pause would charge deep code's time to shallow code.
 */
static inline int64_t sonde_pacer_backoff(int64_t cost)
{
	return 4 * cost;
}

/* Call for each sample. `pressed` says that the writer is falling behind. */
static inline void sonde_pacer_spend(sonde_pacer *pacer, int64_t price, bool pressed)
{
	pacer->credit -= price;
	for (pressed = pressed && pacer->credit % 64 < price; pacer->credit <= 0 || pressed; pressed = false) {
		pacer->shift += pacer->shift < SONDE_PACER_SHIFT_MAX;
		pacer->credit += SONDE_PACER_RUN;
	}
}

#endif
