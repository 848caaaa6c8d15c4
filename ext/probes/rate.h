/* The sampling rate of the whole process. The trigger writes it; any context may read it. */
#ifndef SONDE_RATE_H
#define SONDE_RATE_H

#include "recording/base.h"

extern struct sonde_rate {
	_Atomic uint32_t hz; /* in force */
	_Atomic uint32_t budget; /* samples a second for each of the other probes */
	_Atomic bool by_interrupt;
	_Atomic bool boosted;
	_Atomic bool adaptive; /* it may fall below `hz` */
} sonde_rate;

/* Async-signal-safe. */
static inline int64_t sonde_rate_period(void)
{
	return SONDE_SECOND / SONDE_MAX(SONDE_LOAD(sonde_rate.hz), 1);
}

/* Async-signal-safe. The program gets this many times as long as a probe takes for costly stacks. Whoever asks for a
 * rate wants the samples, and the default wants little cost. */
static inline int64_t sonde_rate_spacing(void)
{
	return SONDE_LOAD(sonde_rate.adaptive) ? 30 : 4;
}

#endif
