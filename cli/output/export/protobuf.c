#include "output/export/protobuf.h"

#include <endian.h>
#include <string.h>

#include "read/cursor.h"

enum {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_LENGTH = 2,
};

static void add_tag(buffer *to, int field, int wire_type)
{
	varint_add(to, (uint64_t) field << 3 | (uint64_t) wire_type);
}

void protobuf_integer(buffer *to, int field, uint64_t value)
{
	if (value) {
		add_tag(to, field, WIRE_VARINT);
		varint_add(to, value);
	}
}

void protobuf_fixed64(buffer *to, int field, uint64_t value)
{
	if (value) {
		uint64_t little = htole64(value);
		add_tag(to, field, WIRE_FIXED64);
		buffer_add(to, &little, sizeof(little));
	}
}

void protobuf_bytes(buffer *to, int field, const void *bytes, size_t length)
{
	add_tag(to, field, WIRE_LENGTH);
	varint_add(to, length);
	buffer_add(to, bytes, length);
}

void protobuf_text(buffer *to, int field, const char *text)
{
	protobuf_bytes(to, field, text, strlen(text));
}

size_t protobuf_begin(buffer *to, int field)
{
	add_tag(to, field, WIRE_LENGTH);
	varint_add(to, 0); /* room for the length of a short message */
	return to->length;
}

void protobuf_end(buffer *to, size_t begun)
{
	uint8_t prefix[VARINT_SIZE_MAX];
	size_t length = to->length - begun;
	size_t prefix_length = varint_encode(prefix, length);
	if (prefix_length > 1) {
		buffer_extend(to, prefix_length - 1);
		memmove(to->data + begun + prefix_length - 1, to->data + begun, length);
	}
	memcpy(to->data + begun - 1, prefix, prefix_length);
}

protobuf_field protobuf_find(protobuf_field message, int field)
{
	cursor input = {.at = (const uint8_t *) message.bytes, .end = (const uint8_t *) message.bytes + message.length};
	while (cursor_left(&input)) {
		uint64_t tag = cursor_number(&input);
		uint64_t number = cursor_number(&input);
		uint64_t length = (tag & 7) == WIRE_LENGTH ? number : 0;
		if (input.bad || length > cursor_left(&input) || ((tag & 7) != WIRE_LENGTH && (tag & 7) != WIRE_VARINT)) {
			break;
		}
		if (tag >> 3 == (uint64_t) field) {
			return (protobuf_field){(const char *) input.at, length, number};
		}
		input.at += length;
	}
	return (protobuf_field){.bytes = ""};
}
