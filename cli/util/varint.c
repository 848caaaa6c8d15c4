#include "util/varint.h"

size_t varint_encode(uint8_t bytes[VARINT_SIZE_MAX], uint64_t value)
{
	size_t length = 0;
	for (; value >= 0x80; value >>= 7) {
		bytes[length++] = (uint8_t) (value | 0x80);
	}
	bytes[length++] = (uint8_t) value;
	return length;
}

void varint_add(buffer *to, uint64_t value)
{
	/* Every field of every sample comes through here, so write in place while there is room. */
	if (to->length + VARINT_SIZE_MAX < to->capacity) {
		to->length += varint_encode((uint8_t *) to->data + to->length, value);
		to->data[to->length] = '\0';
	} else {
		uint8_t bytes[VARINT_SIZE_MAX];
		buffer_add(to, bytes, varint_encode(bytes, value));
	}
}
