/* How much time samples weigh, since a few heavy ones among light ones tell less than their number says. All sums are
 * integers, so the order of adding does not matter. Zeroed, it is empty. */
#ifndef SONDE_STORE_WEIGHTS_H
#define SONDE_STORE_WEIGHTS_H

#include "util/memory.h"

/* In nanoseconds. The reader bounds the sum of all durations, so nothing here overflows. */
typedef struct {
	__int128 squares; /* of the observations' durations */
	int64_t observed; /* their sum */
	int64_t extended; /* what fillers have added to waits, which is exact */
	int64_t total; /* both, and the other fillers */
} time_weights;

static inline void weights_add(time_weights *to, const time_weights *added)
{
	to->squares += added->squares;
	sum_add(&to->observed, added->observed);
	sum_add(&to->extended, added->extended);
	sum_add(&to->total, added->total);
}

/* How many samples of one weight would tell as much: Kish's effective sample size. An extended wait counts as if it had
 * been sampled like the rest. */
int64_t weights_samples(const time_weights *of);
/* What each of those weighs, so that sampling gives a time v the variance v * grain. */
double weights_grain(const time_weights *of);

#endif
