#include "random.h"

#include <sys/random.h>
#include <unistd.h>

#define LN2 0.6931471805599453

void sonde_random_seed(sonde_random *random)
{
	/* Where getrandom() is refused, the time and the pid still tell processes apart. */
	uint64_t entropy = 0;
	ssize_t got = getrandom(&entropy, sizeof(entropy), GRND_NONBLOCK);
	random->state = sonde_mix(sonde_mix(entropy + (uint64_t) got, sonde_clock(CLOCK_REALTIME)), getpid());
}

/* SplitMix64 (Steele, Lea and Flood, 2014). */
uint64_t sonde_random_next(sonde_random *random)
{
	uint64_t z = random->state += 0x9e3779b97f4a7c15ULL;
	z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
	return z ^ (z >> 31);
}

double sonde_random_unit(sonde_random *random)
{
	return (double) ((sonde_random_next(random) >> 11) + 1) * 0x1p-53;
}

double sonde_random_exponential(sonde_random *random)
{
	/* -ln(u) for u = m / 2^k with m in [1, 2), by the series of 2 atanh((m - 1) / (m + 1)). */
	double m = sonde_random_unit(random);
	int k = 0;
	for (; m < 1; k++) {
		m *= 2;
	}
	double z = (m - 1) / (m + 1), square = z * z, sum = 0;
	for (int n = 15; n > 0; n -= 2) {
		sum = sum * square + 1.0 / n;
	}
	return k * LN2 - 2 * z * sum;
}

uint64_t sonde_random_round(sonde_random *random, double value)
{
	return (uint64_t) (value + (1 - sonde_random_unit(random)));
}

double sonde_chance_within(double x)
{
	if (x > 40) {
		return 1;
	}
	/* Halve x until a short series is exact, then double back: with p = 1 - e^-x, 1 - e^-2x = p (2 - p). */
	int halvings = 0;
	for (; x > 0x1p-6; halvings++) {
		x /= 2;
	}
	double chance = x * (1 - x / 2 * (1 - x / 3 * (1 - x / 4 * (1 - x / 5))));
	while (halvings-- > 0) {
		chance *= 2 - chance;
	}
	return chance;
}
