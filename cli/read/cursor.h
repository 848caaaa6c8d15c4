/* Decodes the fields of a record. A read past the end or out of range gives 0 and marks the cursor as bad, so that
 * callers check once, before they act on a record. */
#ifndef SONDE_READ_CURSOR_H
#define SONDE_READ_CURSOR_H

#include <string.h>

#include "util/units.h"

/* With these bounds, no sum of a start, a time and a duration leaves 64 bits. */
#define CURSOR_START_MAX (INT64_C(1) << 62)
#define CURSOR_MICROSECONDS_MAX (INT64_C(1) << 49)
#define CURSOR_AMOUNT_MAX (INT64_C(1) << 59)

typedef struct {
	const uint8_t *at, *end;
	bool bad;
} cursor;

static inline uint64_t cursor_fail(cursor *c)
{
	c->bad = true;
	c->at = c->end;
	return 0;
}

static inline size_t cursor_left(const cursor *c)
{
	return (size_t) (c->end - c->at);
}

static inline uint64_t cursor_number(cursor *c)
{
	uint64_t value = 0;
	for (unsigned shift = 0; c->at < c->end && shift < 64; shift += 7) {
		uint8_t byte = *c->at++;
		value |= (uint64_t) (byte & 0x7F) << shift;
		if (byte < 0x80) {
			return shift == 63 && byte > 1 ? cursor_fail(c) : value;
		}
	}
	return cursor_fail(c);
}

static inline uint64_t cursor_at_most(cursor *c, uint64_t most)
{
	uint64_t value = cursor_number(c);
	return value <= most ? value : cursor_fail(c);
}

static inline int64_t cursor_amount(cursor *c)
{
	return (int64_t) cursor_at_most(c, CURSOR_AMOUNT_MAX);
}

/* In nanoseconds. */
static inline int64_t cursor_duration(cursor *c)
{
	return (int64_t) cursor_at_most(c, CURSOR_MICROSECONDS_MAX) * NS_PER_US;
}

/* A signed time, in nanoseconds. */
static inline int64_t cursor_offset(cursor *c)
{
	int64_t zigzag = (int64_t) cursor_at_most(c, 2 * CURSOR_MICROSECONDS_MAX);
	return ((zigzag >> 1) ^ -(zigzag & 1)) * NS_PER_US;
}

/* The next `length` bytes, as a cursor of their own. */
static inline cursor cursor_take(cursor *c, uint64_t length)
{
	if (length > cursor_left(c)) {
		length = cursor_fail(c);
	}
	c->at += length;
	return (cursor){c->at - length, c->at, c->bad};
}

static inline void cursor_copy(cursor *c, void *to, size_t length)
{
	cursor bytes = cursor_take(c, length);
	memcpy(to, bytes.at, cursor_left(&bytes));
}

/* Gives the next record of a chunk, or returns false at the end or if the chunk is bad. */
static inline bool cursor_record(cursor *chunk, uint64_t *kind, cursor *body)
{
	if (!cursor_left(chunk)) {
		return false;
	}
	*kind = cursor_number(chunk);
	*body = cursor_take(chunk, cursor_number(chunk));
	return !chunk->bad;
}

#endif
