/* A private generator, so that PHP's sequences stay as they are, and the little maths that sampling needs without libm.
 */
#ifndef SONDE_RANDOM_H
#define SONDE_RANDOM_H

#include "base.h"

/* Owned by one thread. */
typedef struct {
	uint64_t state;
} sonde_random;

void sonde_random_seed(sonde_random *random);
uint64_t sonde_random_next(sonde_random *random);
/* In (0, 1]. */
double sonde_random_unit(sonde_random *random);
/* Exponentially distributed, with mean 1. */
double sonde_random_exponential(sonde_random *random);
/* Rounds up or down at random, so that sums keep their expected value. */
uint64_t sonde_random_round(sonde_random *random, double value);
/* 1 - exp(-x), for x >= 0: the chance that a stretch of x mean gaps holds a sample. */
double sonde_chance_within(double x);

#endif
