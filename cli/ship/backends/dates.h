/* Dates profiles for a server that keeps only one for a series and millisecond, and drops the others unannounced. */
#ifndef SONDE_BACKENDS_DATES_H
#define SONDE_BACKENDS_DATES_H

#include "util/map.h"
#include "util/memory.h"

#define DATES_PHASES (1 << 20)

/* Part of the agent's state, so that it outlives a batch and a restart. A zeroed one is new. */
typedef struct {
	int64_t phase; /* 1 to DATES_PHASES: how far into its range a profile is dated. 0 until it is drawn. */
	ARRAY(int64_t) given; /* milliseconds since 1970, in the order of giving */
	map is_given;
} dates;

/* A time in a millisecond that has not been given before: one from `first` to `last`, or else the next free one. */
int64_t dates_take(dates *from, int64_t first, int64_t last);
void dates_note(dates *in, int64_t millisecond);
void dates_free(dates *of);

#endif
