/* Thins a stream of values without bias. They are laid end to end, the line is cut into quanta, and each quantum goes
 * whole to the value under one random point of it. So any run of values keeps its sum to within two quanta. */
#ifndef SONDE_STORE_RESAMPLER_H
#define SONDE_STORE_RESAMPLER_H

#include "util/map.h"

typedef struct {
	int64_t quantum; /* 0 leaves all values as they are */
	uint64_t draw; /* any seed; it then counts the quanta */
	int64_t position; /* in the current quantum */
} resampler;

static inline int64_t resampler_point(const resampler *of)
{
	return (int64_t) (map_mix(map_mix(of->draw)) % (uint64_t) of->quantum);
}

static inline int64_t resample(resampler *by, int64_t value)
{
	if (!by->quantum || !value) {
		return value;
	}
	int64_t end = by->position + value, point = resampler_point(by), points = by->position <= point && point < end;
	by->position = end % by->quantum;
	if (end >= by->quantum) {
		by->draw++;
		points += end / by->quantum - 1 + (resampler_point(by) < by->position);
	}
	return points * by->quantum;
}

#endif
