/* A span of time, cut into at most a few hundred steps of a round width. A zeroed axis has one step for all time. */
#ifndef SONDE_STORE_AXIS_H
#define SONDE_STORE_AXIS_H

#include "store/profile.h"

#define AXIS_STEPS_MAX 400

typedef struct {
	int64_t start, width, steps;
} time_axis;

/* Its steps are whole multiples of `grain`, if that is not 0. */
static inline time_axis axis_over(time_span span, int64_t grain)
{
	static const int64_t milliseconds[] = {1, 5, 10, 50, 100, 500, 1000, 5000, 15000, 30000, 60000, 300000, 900000};
	int64_t first = MAX(span.first, 0), last = MAX(span.last - 1, first), width = grain;
	for (size_t i = 0; !width || last / width - first / width >= AXIS_STEPS_MAX; i++) {
		width = !grain && i < COUNT_OF(milliseconds) ? milliseconds[i] * NS_PER_MS : width * 2;
	}
	return (time_axis){first - first % width, width, last / width - first / width + 1};
}

/* The time's step, or the nearest one. */
static inline uint16_t axis_step(const time_axis *axis, int64_t time)
{
	return axis->width && time > axis->start ? (uint16_t) MIN((time - axis->start) / axis->width, axis->steps - 1) : 0;
}

#endif
