/* Writes unsigned LEB128. */
#ifndef SONDE_UTIL_VARINT_H
#define SONDE_UTIL_VARINT_H

#include <stdint.h>

#include "util/buffer.h"

#define VARINT_SIZE_MAX 10

/* Returns the length. */
size_t varint_encode(uint8_t bytes[VARINT_SIZE_MAX], uint64_t value);
void varint_add(buffer *to, uint64_t value);

#endif
