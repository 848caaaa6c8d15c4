#include "output/page/axis.h"

#include "util/memory.h"
#include "util/units.h"

static int64_t next_width(int64_t width)
{
	static const int64_t milliseconds[] = {5, 10, 50, 100, 500, 1000, 5000, 15000, 30000, 60000, 300000, 900000};
	for (size_t i = 0; i < COUNT_OF(milliseconds); i++) {
		if (milliseconds[i] * NS_PER_MS > width) {
			return milliseconds[i] * NS_PER_MS;
		}
	}
	return width * 2;
}

void html_axis_include(html_axis *axis, int64_t time)
{
	time = time > 0 ? time : 0;
	if (axis->width == 0) {
		*axis = (html_axis){time, time, NS_PER_MS};
	}
	if (time < axis->first) {
		axis->first = time;
	} else if (time > axis->last) {
		axis->last = time;
	} else {
		return;
	}
	while (html_axis_bucket(axis, axis->last) >= HTML_AXIS_BUCKETS_MAX) {
		axis->width = next_width(axis->width);
	}
}

int64_t html_axis_floor(const html_axis *axis, int64_t time)
{
	return time - time % axis->width;
}

int64_t html_axis_bucket(const html_axis *axis, int64_t time)
{
	int64_t inside = time < axis->first ? axis->first : time > axis->last ? axis->last : time;
	/* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the width is positive, and only grows. */
	return inside / axis->width - axis->first / axis->width;
}
