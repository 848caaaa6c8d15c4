/* Writes Protocol Buffers, and picks fields from a server's answer. As in proto3, a scalar of 0 is left out. */
#ifndef SONDE_EXPORT_PROTOBUF_H
#define SONDE_EXPORT_PROTOBUF_H

#include <stdint.h>

#include "util/varint.h"

void protobuf_integer(buffer *to, int field, uint64_t value);
void protobuf_fixed64(buffer *to, int field, uint64_t value);
/* These two also write an empty value, which a repeated field needs. */
void protobuf_bytes(buffer *to, int field, const void *bytes, size_t length);
void protobuf_text(buffer *to, int field, const char *text);

/* A nested message or a packed field is what is written between the two. Pass the result of one to the other. */
size_t protobuf_begin(buffer *to, int field);
void protobuf_end(buffer *to, size_t begun);

typedef struct {
	const char *bytes;
	size_t length;
	uint64_t number; /* of a varint */
} protobuf_field;

/* The first such field in a message of varints and bytes; an empty one if there is none. */
protobuf_field protobuf_find(protobuf_field message, int field);

#endif
