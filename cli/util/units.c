#include "util/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "util/memory.h"

units_text units_count(int64_t count)
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRId64, count);
	units_text result = {0};
	char *to = result.text;
	for (int i = 0; i < length; i++) {
		if (i > (count < 0) && (length - i) % 3 == 0) {
			*to++ = ',';
		}
		*to++ = digits[i];
	}
	return result;
}

const char *units_plural(int64_t count)
{
	return count == 1 ? "" : "s";
}

static units_text three_digits(double value, const char *unit, bool whole)
{
	units_text result;
	double size = fabs(value);
	int decimals = whole || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
	snprintf(result.text, sizeof(result.text), "%.*f %s", decimals, value, unit);
	return result;
}

units_text units_bytes(int64_t bytes)
{
	static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
	double value = (double) bytes;
	size_t unit = 0;
	for (; fabs(value) >= 1023.5 && unit + 1 < COUNT_OF(names); unit++) {
		value /= 1024;
	}
	return three_digits(value, names[unit], unit == 0);
}

units_text units_duration(int64_t duration)
{
	static const char *const names[] = {"ns", "µs", "ms", "s"};
	double value = (double) duration;
	size_t unit = 0;
	for (; fabs(value) >= 999.5 && unit + 1 < COUNT_OF(names); unit++) {
		value /= 1000;
	}
	if (unit + 1 < COUNT_OF(names) || fabs(value) < 120) {
		return three_digits(value, duration ? names[unit] : "ms", unit == 0);
	}
	units_text result;
	long long seconds = llround(fabs(value));
	bool hours = seconds >= 3600;
	long long parts = hours ? (seconds + 30) / 60 : seconds;
	snprintf(result.text, sizeof(result.text), "%s%lld%c %02lld%c", duration < 0 ? "-" : "", parts / 60,
		hours ? 'h' : 'm', parts % 60, hours ? 'm' : 's');
	return result;
}

units_text units_time(int64_t time)
{
	units_text result = {0};
	time_t seconds = time / NS_PER_SECOND;
	struct tm local;
	strftime(result.text, sizeof(result.text), "%Y-%m-%d %H:%M:%S", localtime_r(&seconds, &local));
	return result;
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t units_now(void)
{
	return read_clock(CLOCK_REALTIME);
}

int64_t units_monotonic(void)
{
	return read_clock(CLOCK_MONOTONIC);
}
