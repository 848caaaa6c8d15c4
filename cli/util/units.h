/* Numbers, sizes, durations and times, as people read and type them. Durations and times are nanoseconds. */
#ifndef SONDE_UTIL_UNITS_H
#define SONDE_UTIL_UNITS_H

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

/* Returned by value, so that printf("%s", units_bytes(n).text) needs no buffer. Do not keep a pointer to it. */
typedef struct {
	char text[40];
} units_text;

units_text units_count(int64_t count); /* 12,345 */
units_text units_bytes(int64_t bytes); /* 1.50 MiB */
units_text units_duration(int64_t duration); /* 12.3 ms, 4m 05s */
units_text units_time(int64_t time); /* 2026-03-01 14:30:05, local */
const char *units_plural(int64_t count); /* "s", or nothing for 1 */

int64_t units_now(void); /* since 1970 */
int64_t units_monotonic(void);

#define UNITS_DURATION_FORMS "a number with a unit, such as 250ms, 90s, 15m, 1.5h, 2d or 1h30m"
#define UNITS_TIME_FORMS \
	"a duration before now (90s, 15m, 1.5h), a time of day (14:30), ISO 8601 (2026-03-01, 2026-03-01T14:30:00Z), " \
	"@UNIXTIME, now, today or yesterday"

/* A bare number other than 0 is refused: nobody can tell its unit. */
bool units_parse_duration(const char *text, int64_t *duration);
/* 500M, 1.5 GiB or 4096, in powers of 1,024 as PHP's settings are. */
bool units_parse_size(const char *text, int64_t *size);
/* A time of day means its first occurrence after `day_start`; the last 24 hours start at now - 24 h. */
bool units_parse_time(const char *text, int64_t now, int64_t day_start, int64_t *time);

#endif
