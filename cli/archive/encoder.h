/* Writes records in the recording's format, and defines each name when it is first used. */
#ifndef SONDE_ARCHIVE_ENCODER_H
#define SONDE_ARCHIVE_ENCODER_H

#include "store/profile.h"
#include "util/buffer.h"
#include "util/numbering.h"

/* Records of one kind compress best side by side. */
enum {
	SECTION_STRINGS,
	SECTION_FUNCTIONS,
	SECTION_LOCATIONS,
	SECTION_STACKS,
	SECTION_OTHERS, /* definitions */
	SECTION_DATA,
	SECTIONS,
};

/* Set the profile, which is verbatim, and zero the rest. */
typedef struct {
	const profile *p;
	buffer sections[SECTIONS];
	numbering strings, functions, frames, stacks, operations; /* by the profile's id: the local one */
} encoder;

/* Each gives the local id. */
uint64_t encoder_string(encoder *e, string_id id);
uint64_t encoder_stack(encoder *e, stack_id id);
uint64_t encoder_operation(encoder *e, operation_id id);

/* Appends numbers to a body. */
#define ENCODE(body, ...) encoder_numbers(body, (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))
void encoder_numbers(buffer *body, const uint64_t *numbers, size_t count);
/* Both free the body. */
void encoder_append(buffer *records, unsigned kind, buffer *body);
void encoder_record(encoder *e, int section, unsigned kind, buffer *body);
size_t encoder_size(const encoder *e);
/* Gives all records, and leaves the encoder empty. */
buffer encoder_finish(encoder *e);

/* These stay within what a reader accepts, which only sums of forged values could pass. */
uint64_t encoder_amount(int64_t amount);
uint64_t encoder_duration(int64_t duration);
uint64_t encoder_offset(int64_t offset);

#endif
