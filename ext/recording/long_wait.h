/* A thread whose CPU clock stands still is where it was, so a long wait needs few looks and no samples. The sampler
 * says how far it has seen the wait last, and the writer extends the wait's last sample that far. */
#ifndef SONDE_LONG_WAIT_H
#define SONDE_LONG_WAIT_H

#include "background.h"

typedef struct {
	_Atomic int64_t seen; /* while it lasts, the time of the last look; afterwards, minus the time that it ended */
	sonde_background *sampler; /* which a new request wakes too */
} sonde_long_wait;

static inline bool sonde_long_wait_lasts(sonde_long_wait *wait)
{
	return SONDE_LOAD(wait->seen) > 0;
}

/* Sampler thread. */
static inline void sonde_long_wait_begin(sonde_long_wait *wait, int64_t now)
{
	atomic_store(&wait->seen, now);
}

/* Sampler thread. It lasted until `time`, and is over unless it `goes_on`. False if it had ended already. */
static inline bool sonde_long_wait_update(sonde_long_wait *wait, int64_t time, bool goes_on)
{
	int64_t seen = SONDE_LOAD(wait->seen);
	return seen > 0 && atomic_compare_exchange_strong(&wait->seen, &seen, goes_on ? time : -time);
}

/* The waiting thread itself, wherever it passes Sonde's code early after a wait. Async-signal-safe; keeps errno. */
static inline void sonde_long_wait_end(sonde_long_wait *wait)
{
	if (__builtin_expect(sonde_long_wait_lasts(wait), 0)) {
		atomic_store(&wait->seen, -sonde_now());
		sonde_wakeup_send(&wait->sampler->wakeup);
	}
}

#endif
