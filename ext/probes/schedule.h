/* When the sampler ticks and which of the timer's signals become samples, so that every moment counts alike however the
 * rate changes. Times are on the monotonic clock. */
#ifndef SONDE_SCHEDULE_H
#define SONDE_SCHEDULE_H

#include "recording/random.h"

/* One sample in each `stride` until `coarse_until`, and otherwise one in each `period`. The stride is 0 if the rate is
 * constant. */
typedef struct {
	int64_t period, stride, coarse_until;
} sonde_need;

/* Starts zeroed, but for the seed. */
typedef struct {
	sonde_random random;
	int64_t deadline;
	int64_t covered; /* earlier ticks stand for the time up to here */
	int64_t period; /* of the awaited tick, or the length of its slot */
	bool in_slot;
	bool steady; /* the last tick was by the period, and the next may follow on from it */
} sonde_schedule;

/* The time of the next tick. */
int64_t sonde_schedule_next(sonde_schedule *schedule, int64_t now, sonde_need need);
/* That tick has come. Returns the time that it stands for. */
int64_t sonde_schedule_tick(sonde_schedule *schedule, int64_t now);
/* It is called off, or there were no ticks for a while. */
void sonde_schedule_restart(sonde_schedule *schedule, int64_t now);

/* Starts zeroed, but for the seed. */
typedef struct {
	sonde_random random;
	double position, mark; /* in strides, from the start of the one that has the mark */
} sonde_thinning;

/* Async-signal-safe. What a signal for so much CPU time stands for, if one is kept in each stride: mostly nothing. */
int64_t sonde_thinning_weigh(sonde_thinning *thinning, int64_t cpu, int64_t stride);

#endif
