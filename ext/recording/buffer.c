#include "buffer.h"
#include "arena.h"

#include <endian.h>

#define NUMBER_MAX 10
#define KEPT_CAPACITY (32 << 10)

static bool reserve(sonde_buffer *buffer, size_t length)
{
	if (buffer->bytes && buffer->capacity - buffer->length >= length) {
		return true;
	}
	size_t capacity = SONDE_MAX(2 * (buffer->length + length), 1024);
	uint8_t *bytes = sonde_arena_allocate(capacity);
	if (!bytes) {
		buffer->failed = true;
		return false;
	}
	if (buffer->bytes) {
		memcpy(bytes, buffer->bytes, buffer->length);
		sonde_arena_free(buffer->bytes);
	}
	buffer->bytes = bytes;
	buffer->capacity = capacity;
	return true;
}

void sonde_buffer_add(sonde_buffer *buffer, const void *bytes, size_t length)
{
	if (length && reserve(buffer, length)) {
		memcpy(buffer->bytes + buffer->length, bytes, length);
		buffer->length += length;
	}
}

void sonde_buffer_numbers(sonde_buffer *buffer, const uint64_t *numbers, size_t count)
{
	if (!reserve(buffer, count * NUMBER_MAX)) {
		return;
	}
	uint8_t *out = buffer->bytes + buffer->length;
	for (size_t i = 0; i < count; i++) {
		uint64_t number = numbers[i];
		for (; number > 0x7f; number >>= 7) {
			*out++ = number | 0x80;
		}
		*out++ = number;
	}
	buffer->length = out - buffer->bytes;
}

void sonde_buffer_number(sonde_buffer *buffer, uint64_t number)
{
	sonde_buffer_numbers(buffer, &number, 1);
}

void sonde_buffer_record(sonde_buffer *buffer, sonde_record_kind kind, sonde_buffer *body)
{
	SONDE_NUMBERS(buffer, kind, body->length);
	sonde_buffer_add(buffer, body->bytes, body->length);
	buffer->failed |= body->failed;
	sonde_buffer_clear(body);
}

uint32_t sonde_crc32(const void *text, size_t length)
{
	const uint8_t *bytes = text;
	uint32_t table[256], crc = UINT32_MAX;

	/* The CRC is linear, so each entry is the XOR of two earlier ones: cheap enough to need no static state. */
	table[0] = 0;
	for (uint32_t bit = 128, value = 1; bit; bit >>= 1) {
		value = value >> 1 ^ (value & 1 ? 0xedb88320 : 0);
		for (uint32_t i = 0; i < 256; i += 2 * bit) {
			table[i + bit] = table[i] ^ value;
		}
	}
	for (size_t i = 0; i < length; i++) {
		crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 0xff];
	}
	return ~crc;
}

void sonde_buffer_seal_chunk(sonde_buffer *buffer, size_t start)
{
	size_t payload = start + SONDE_CHUNK_HEADER_SIZE, length = buffer->length - payload;

	buffer->failed |= length > SONDE_CHUNK_MAX;
	if (!buffer->failed) {
		uint32_t header[] = {htole32(length), htole32(sonde_crc32(buffer->bytes + payload, length))};
		memcpy(buffer->bytes + start, header, sizeof(header));
	}
}

void sonde_buffer_clear(sonde_buffer *buffer)
{
	if (buffer->capacity > KEPT_CAPACITY) {
		sonde_buffer_free(buffer);
	}
	buffer->length = 0;
	buffer->failed = false;
}

void sonde_buffer_replace(sonde_buffer *buffer, const void *bytes, size_t length)
{
	sonde_buffer_clear(buffer);
	sonde_buffer_add(buffer, bytes, length);
}

void sonde_buffer_free(sonde_buffer *buffer)
{
	sonde_arena_free(buffer->bytes);
	*buffer = (sonde_buffer){0};
}
