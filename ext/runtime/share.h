/* How closely a request is watched, by the load: the chance that it gets the heap hook, and its stride. Both are fixed
 * before it starts, so weights stay unbiased however wrong the guesses behind them are. */
#ifndef SONDE_SHARE_H
#define SONDE_SHARE_H

#include "recording/base.h"

/* In a server's master, so that the workers that it forks learn from each other. */
void sonde_share_prepare(void);
void sonde_share_release(void);

/* The part of the full attention that the load allows. */
double sonde_share_allowed(void);
/* `informed` says that this process has looked for a boost lately. */
double sonde_share_hooked(double allowed, uint64_t endpoint, bool informed);
/* 0 for the full rate. */
int64_t sonde_share_stride(double allowed);
void sonde_share_learn(uint64_t endpoint, int64_t cpu, bool near_limit);

#endif
