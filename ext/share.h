/* Which share of a worker's web requests gets the heap hook. It is fixed before the draw, so weights stay unbiased. */
#ifndef SONDE_SHARE_H
#define SONDE_SHARE_H

#include "recording/base.h"

typedef struct {
	double load; /* the recent share of time on the CPU */
	int64_t updated;
	uint32_t hungry_count;
	uint64_t hungry[64]; /* endpoints that have come near the memory limit */
} sonde_share;

double sonde_share_for(sonde_share *share, uint64_t endpoint, int64_t now);
void sonde_share_learn(sonde_share *share, uint64_t endpoint, int64_t cpu, bool near_limit);

#endif
