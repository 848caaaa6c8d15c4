/* Durations, sizes and times as people type them. */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "util/memory.h"
#include "util/units.h"

/* Keeps nanoseconds since 1970 within 64 bits. */
#define SECONDS_MAX INT64_C(9000000000)

static const char *skip_spaces(const char *at)
{
	return at + strspn(at, " \t\r\n");
}

/* Digits with an optional fraction, and none of the other forms that strtod takes. */
static bool take_decimal(const char **at, long double *value)
{
	char *end;
	size_t length = strspn(*at, "0123456789.");
	*value = strtold(*at, &end);
	*at += length;
	return length && end == *at;
}

/* The unit's nanoseconds, or 0. */
static int64_t take_unit(const char **at)
{
	static const struct {
		const char *names[5];
		int64_t size;
	} units[] = {
		{{"ns"}, 1},
		{{"us", "µs", "μs"}, NS_PER_US},
		{{"ms", "msec", "millisecond", "milliseconds"}, NS_PER_MS},
		{{"s", "sec", "secs", "second", "seconds"}, NS_PER_SECOND},
		{{"m", "min", "mins", "minute", "minutes"}, 60 * NS_PER_SECOND},
		{{"h", "hr", "hrs", "hour", "hours"}, 3600 * NS_PER_SECOND},
		{{"d", "day", "days"}, 86400 * NS_PER_SECOND},
		{{"w", "week", "weeks"}, 604800 * NS_PER_SECOND},
	};
	size_t length = strcspn(*at, "0123456789. \t\r\n");
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		for (size_t j = 0; j < COUNT_OF(units[i].names) && units[i].names[j]; j++) {
			if (strlen(units[i].names[j]) == length && strncasecmp(*at, units[i].names[j], length) == 0) {
				*at += length;
				return units[i].size;
			}
		}
	}
	return 0;
}

bool units_parse_size(const char *text, int64_t *size)
{
	static const char prefixes[] = "kmgt";
	long double number;
	const char *at = skip_spaces(text);
	if (!take_decimal(&at, &number)) {
		return false;
	}
	at = skip_spaces(at);
	const char *prefix = *at ? strchr(prefixes, tolower((unsigned char) *at)) : NULL;
	if (prefix) {
		number = ldexpl(number, 10 * (int) (prefix - prefixes + 1));
		at += strncasecmp(at + 1, "ib", 2) == 0 ? 2 : 1;
	}
	at += tolower((unsigned char) *at) == 'b';
	*size = llroundl(fminl(number, INT64_MAX / 2));
	return !*skip_spaces(at);
}

/* Returns what follows the duration, or NULL. */
static const char *take_duration(const char *at, int64_t *duration)
{
	long double total = 0;
	do {
		long double number;
		if (!take_decimal(&at, &number)) {
			return NULL;
		}
		at = skip_spaces(at);
		int64_t unit = take_unit(&at);
		total += number * unit;
		if ((!unit && number != 0) || total > SECONDS_MAX * NS_PER_SECOND) {
			return NULL;
		}
		at = skip_spaces(at);
	} while (isdigit((unsigned char) *at));
	*duration = llroundl(total);
	return at;
}

bool units_parse_duration(const char *text, int64_t *duration)
{
	const char *rest = take_duration(skip_spaces(text), duration);
	return rest && !*rest;
}

static bool is_word(const char *at, const char *word)
{
	return strncasecmp(at, word, strlen(word)) == 0 && !*skip_spaces(at + strlen(word));
}

/* Leaves `fields` alone unless a form matches. */
static const char *take_fields(const char *at, const char *const forms[], struct tm *fields)
{
	for (; *forms; forms++) {
		struct tm tried = *fields;
		const char *rest = strptime(at, *forms, &tried);
		if (rest) {
			*fields = tried;
			return rest;
		}
	}
	return NULL;
}

typedef struct {
	struct tm fields;
	int64_t fraction;
	bool has_zone;
	long zone; /* seconds east of UTC */
} calendar_time;

/* +02, +0200 or +02:00. The strptime of musl has no %z. */
static const char *take_zone(const char *at, long *zone)
{
	static const char *const forms[] = {"%H:%M", "%H%M", "%H", NULL};
	struct tm offset = {0};
	bool is_signed = *at == '+' || *at == '-';
	const char *rest = is_signed ? take_fields(at + 1, forms, &offset) : NULL;
	*zone = (*at == '-' ? -60L : 60L) * (offset.tm_hour * 60 + offset.tm_min);
	/* Whole pairs of digits only: +100 would be read as ten hours. */
	return rest && strspn(at + 1, "0123456789") % 2 == 0 ? rest : NULL;
}

static const char *take_clock(const char *at, calendar_time *time)
{
	static const char *const forms[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", "%H%M%S", NULL};
	at = take_fields(skip_spaces(at), forms, &time->fields);
	if (!at) {
		return NULL;
	}
	if ((*at == '.' || *at == ',') && isdigit((unsigned char) at[1])) {
		int64_t scale = NS_PER_SECOND;
		for (at++; isdigit((unsigned char) *at); at++) {
			scale /= 10;
			time->fraction += (*at - '0') * scale;
		}
	}
	at = skip_spaces(at);
	time->has_zone = *at;
	if (!*at || is_word(at, "z") || is_word(at, "utc") || is_word(at, "gmt")) {
		return "";
	}
	return take_zone(at, &time->zone);
}

static int64_t seconds_of(calendar_time time)
{
	time.fields.tm_isdst = -1;
	return time.has_zone ? timegm(&time.fields) - time.zone : mktime(&time.fields);
}

static void set_day(calendar_time *time, int64_t moment, int days_later)
{
	time_t seconds = moment / NS_PER_SECOND;
	struct tm day;
	localtime_r(&seconds, &day);
	time->fields.tm_year = day.tm_year;
	time->fields.tm_mon = day.tm_mon;
	time->fields.tm_mday = day.tm_mday + days_later;
}

/* strptime takes the 30th of February. */
static bool is_real_day(struct tm fields)
{
	struct tm day = {.tm_year = fields.tm_year, .tm_mon = fields.tm_mon, .tm_mday = fields.tm_mday};
	timegm(&day);
	return day.tm_mday == fields.tm_mday;
}

static bool parse_calendar(const char *text, int64_t now, int64_t day_start, calendar_time *time)
{
	static const char *const forms[] = {"%Y-%m-%d", "%Y%m%d", NULL};
	const char *at;
	if (strncasecmp(text, "today", 5) == 0 || strncasecmp(text, "yesterday", 9) == 0) {
		bool today = tolower((unsigned char) *text) == 't';
		set_day(time, now, today ? 0 : -1);
		at = text + (today ? 5 : 9);
	} else if (text[strspn(text, "0123456789")] == ':') {
		at = take_clock(text, time);
		for (int day = -1; day <= 2; day++) {
			set_day(time, day_start, day);
			if (seconds_of(*time) > day_start / NS_PER_SECOND) {
				break;
			}
		}
		return at && !*skip_spaces(at);
	} else {
		size_t digits = strspn(text, "0123456789");
		at = digits == 8 || (digits == 4 && text[4] == '-') ? take_fields(text, forms, &time->fields) : NULL;
		if (!at || !is_real_day(time->fields) || isdigit((unsigned char) *at)) {
			return false;
		}
	}
	if (*skip_spaces(at)) {
		at = take_clock(*at == 'T' || *at == 't' ? at + 1 : at, time);
	}
	return at && !*skip_spaces(at);
}

bool units_parse_time(const char *text, int64_t now, int64_t day_start, int64_t *time)
{
	text = skip_spaces(text);
	int64_t ago = 0;
	const char *rest = is_word(text, "now") ? "" : take_duration(text + (*text == '-'), &ago);
	if (rest && (!*rest || is_word(rest, "ago"))) {
		*time = now - ago;
		return true;
	}

	long double unix_time;
	rest = text + (*text == '@');
	/* Without the @, only a number too long to be anything else. */
	if ((*text == '@' || strspn(text, "0123456789") == 10) && take_decimal(&rest, &unix_time)) {
		if (*skip_spaces(rest) || unix_time > SECONDS_MAX) {
			return false;
		}
		*time = llroundl(unix_time * NS_PER_SECOND);
		return true;
	}

	calendar_time parsed = {0};
	if (!parse_calendar(text, now, day_start, &parsed)) {
		return false;
	}
	int64_t seconds = seconds_of(parsed);
	seconds = seconds > SECONDS_MAX ? SECONDS_MAX : seconds < -SECONDS_MAX ? -SECONDS_MAX : seconds;
	*time = seconds * NS_PER_SECOND + parsed.fraction;
	return true;
}
