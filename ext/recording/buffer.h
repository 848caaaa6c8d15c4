/* Growing bytes, and the format's numbers, records and chunks. Writer thread only. */
#ifndef SONDE_BUFFER_H
#define SONDE_BUFFER_H

#include "base.h"
#include "format/format.h"

typedef struct {
	uint8_t *bytes;
	size_t length;
	size_t capacity;
	bool failed; /* memory ran out, so something is missing */
} sonde_buffer;

void sonde_buffer_add(sonde_buffer *buffer, const void *bytes, size_t length);
void sonde_buffer_number(sonde_buffer *buffer, uint64_t number);
void sonde_buffer_numbers(sonde_buffer *buffer, const uint64_t *numbers, size_t count);
/* Moves `body` into `buffer` as one record. */
void sonde_buffer_record(sonde_buffer *buffer, sonde_record_kind kind, sonde_buffer *body);
/* Fills in the chunk header that was left blank at `start`, for all that follows it. */
void sonde_buffer_seal_chunk(sonde_buffer *buffer, size_t start);
/* Empties it, and gives back the memory of a burst. */
void sonde_buffer_clear(sonde_buffer *buffer);
void sonde_buffer_replace(sonde_buffer *buffer, const void *bytes, size_t length);
void sonde_buffer_free(sonde_buffer *buffer);
/* As in zlib. */
uint32_t sonde_crc32(const void *text, size_t length);

#define SONDE_NUMBERS(buffer, ...) \
	sonde_buffer_numbers(buffer, (const uint64_t[]){__VA_ARGS__}, SONDE_COUNT(((const uint64_t[]){__VA_ARGS__})))

static inline sonde_text sonde_buffer_text(const sonde_buffer *buffer)
{
	return (sonde_text){buffer->length ? (const char *) buffer->bytes : "", buffer->length};
}

static inline uint64_t sonde_zigzag(int64_t number)
{
	return (uint64_t) number << 1 ^ (number < 0 ? UINT64_MAX : 0);
}

#endif
