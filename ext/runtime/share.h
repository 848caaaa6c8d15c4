/* Which share of a worker's web requests gets the heap hook. It is fixed before the draw, so weights stay unbiased
 * however wrong the guesses behind it are. */
#ifndef SONDE_SHARE_H
#define SONDE_SHARE_H

#include "recording/base.h"

/* Recent time on the CPU, in cores. Where workers share one, an update may be lost. */
typedef struct {
	_Atomic double load;
	_Atomic int64_t updated;
} sonde_share;

/* In a server's master, so that the workers that it forks learn from each other. */
void sonde_share_prepare(void);
void sonde_share_release(void);

/* `informed` says that this process has looked for a boost lately. */
double sonde_share_for(sonde_share *own, uint64_t endpoint, bool informed);
void sonde_share_learn(sonde_share *own, uint64_t endpoint, int64_t cpu, bool near_limit);

#endif
