/* Reads a URL's characters as the application will see them. Any thread. */
#ifndef SONDE_ESCAPES_H
#define SONDE_ESCAPES_H

#include "base.h"

/* Not <ctype.h>, which follows the application's locale. */
static inline bool sonde_is_digit(int c)
{
	return c >= '0' && c <= '9';
}

static inline bool sonde_is_lower(int c)
{
	return c >= 'a' && c <= 'z';
}

static inline bool sonde_is_letter(int c)
{
	return sonde_is_lower(c | 0x20);
}

static inline bool sonde_is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

/* -1 if it is no hex digit. */
static inline int sonde_hex_value(int c)
{
	if (sonde_is_digit(c)) {
		return c - '0';
	}
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* Takes one character, however often it was percent-encoded: "%2540" is "@". */
static inline int sonde_unescape(const char **at, const char *end)
{
	int c = (unsigned char) *(*at)++;

	while (c == '%' && end - *at >= 2 && sonde_hex_value((*at)[0]) >= 0 && sonde_hex_value((*at)[1]) >= 0) {
		c = sonde_hex_value((*at)[0]) * 16 + sonde_hex_value((*at)[1]);
		*at += 2;
	}
	return c;
}

#endif
