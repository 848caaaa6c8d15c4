#include "store/weights.h"

#include <math.h>

#include "util/units.h"

/* For a range that lies within an extended wait, and so has no sample to go by: the period at 100 Hz. */
#define EXTENDED_GRAIN (10 * NS_PER_MS)

static double effective(const time_weights *of)
{
	if (!of->squares) {
		return (double) of->extended / EXTENDED_GRAIN;
	}
	double observed = (double) of->observed, sampled = (double) MAX(of->total - of->extended, of->observed);
	return observed * observed / (double) of->squares * (double) of->total / sampled;
}

int64_t weights_samples(const time_weights *of)
{
	return llround(fmin(effective(of), (double) (INT64_MAX / 2)));
}

double weights_grain(const time_weights *of)
{
	return (double) of->total / fmax(effective(of), 1);
}
