/* What producers tell the writer through a ring. This is private to one build, unlike the recording format.
 *
 * A message is one word (operation, argument, value) and, from SONDE_OP_DEFINE on, `value` bytes of payload. Each ring
 * has a current stack and current labels, which messages edit and samples refer to. Every edit is valid alone, so a
 * ring may fill up at any point. */
#ifndef SONDE_MESSAGE_H
#define SONDE_MESSAGE_H

#include "base.h"
#include "format/format.h"

#define SONDE_FUNCTION_SLOTS 1024
#define SONDE_HEAP_SLOTS 2048
#define SONDE_NO_HEAP_SLOT SONDE_HEAP_SLOTS
#define SONDE_EXCEPTION_SLOTS 2048
#define SONDE_SITE_SLOTS 2048 /* the first are the overflows of the kinds of operation, and are never defined */
#define SONDE_IO_SLOTS 256
#define SONDE_REQUEST_SLOTS 128
#define SONDE_NO_REQUEST_SLOT SONDE_REQUEST_SLOTS /* such a request is written only when it ends */
#define SONDE_LABEL_TEXT_MAX 255
#define SONDE_PAYLOAD_MAX (12 << 10)
#define SONDE_LINE_PAIRS_MAX 1024

typedef enum {
	SONDE_OP_KEEP, /* value: how many frames of the current stack stay */
	SONDE_OP_PUSH, /* argument: function slot; value: line */
	SONDE_OP_HEAP_FREE, /* argument: heap slot; value: KiB in use */
	SONDE_OP_HEAP_FORGET, /* argument: heap slot, lost to thinning */
	SONDE_OP_HEAP_END,
	SONDE_OP_COPY, /* argument: the number of a sonde_copy that was made just now */
	SONDE_OP_DEFINE, /* argument: function slot; sonde_function_message */
	SONDE_OP_LABELS, /* sonde_labels_message, or nothing for none */
	SONDE_OP_TIME, /* argument: sonde_sample_kind, perhaps with flags; sonde_time_message */
	SONDE_OP_SUSPENSION, /* sonde_time_message, whose duration is final */
	SONDE_OP_ALLOC, /* argument: heap slot; sonde_alloc_message */
	SONDE_OP_THROW, /* argument: exception slot; sonde_throw_message and the class */
	SONDE_OP_THROW_UNSAMPLED, /* the same with no stack */
	SONDE_OP_THROW_MORE, /* the same with no class: more like the slot's last one */
	SONDE_OP_SITE, /* argument: site slot; sonde_shape_message */
	SONDE_OP_RUN, /* argument: site slot; sonde_run */
	SONDE_OP_IO, /* argument: io slot; sonde_io_message */
	SONDE_OP_REQUEST, /* argument: request slot; sonde_request_message and the endpoint */
	SONDE_OP_EVENT, /* argument: sonde_event_kind; sonde_event_message and the text */
	SONDE_OP_HEAP_THIN, /* double: the least weight from now on */
	SONDE_OP_HEAP_MARK, /* argument: sonde_heap_mark; sonde_heap_message */
} sonde_op;

static inline uint64_t sonde_message_word(sonde_op op, uint32_t argument, uint32_t value)
{
	return (uint64_t) value << 32 | argument << 8 | op;
}

enum {
	SONDE_PART_CLASS,
	SONDE_PART_NAME,
	SONDE_PART_FILE,
	SONDE_PART_EXTENSION,
	SONDE_PART_ARGUMENT,
	SONDE_PART_TEMPLATE,
	SONDE_PART_TEMPLATE_FILE,
	SONDE_PART_LINES, /* no text, but sonde_line_pair after sonde_line_pair, from the last line to the first */
	SONDE_PARTS,
};

/* From this line of a compiled template on, the code is that of this line of its source, or 0 if unknown. */
typedef struct {
	uint16_t compiled, source;
} sonde_line_pair;

/* Names as the engine has them; only the used part of `text` is sent. */
typedef struct {
	uint32_t kind;
	uint32_t line, last_line;
	uint16_t lengths[SONDE_PARTS];
	char text[SONDE_PART_LINES * SONDE_STRING_MAX + SONDE_LINE_PAIRS_MAX * sizeof(sonde_line_pair)];
} sonde_function_message;

typedef struct {
	uint8_t flags;
	uint8_t count;
	uint8_t trace_id[SONDE_TRACE_ID_SIZE];
	uint8_t span_id[SONDE_SPAN_ID_SIZE];
	uint8_t pairs[SONDE_LABELS_MAX * 2 * (1 + SONDE_LABEL_TEXT_MAX)]; /* keys and values, each after its length */
} sonde_labels_message;

static inline sonde_text sonde_labels_next(const uint8_t **at)
{
	sonde_text text = {(const char *) *at + 1, **at};
	*at += 1 + text.length;
	return text;
}

typedef struct {
	int64_t time;
	uint64_t request;
} sonde_stamp;

/* The thread is still in the wait of its last sample. */
#define SONDE_TIME_REPEATS 0x100U
/* The last sample of a long wait. */
#define SONDE_TIME_LASTS 0x200U

/* The duration is provisional: the writer scales it to the clocks. */
typedef struct {
	sonde_stamp stamp;
	int64_t duration;
	int64_t cpu; /* the thread's total inside requests so far */
	uint64_t operation; /* from sonde_operation_word(), or 0 */
} sonde_time_message;

typedef struct {
	uint64_t hash; /* of the rest */
	uint16_t kind, text_length, target_length;
	char text[]; /* then the target */
} sonde_shape_message;

static inline size_t sonde_shape_size(const sonde_shape_message *shape)
{
	return sizeof(*shape) + shape->text_length + shape->target_length;
}

/* Names an operation in one word, for other rings than the one that defines its site. The hash tells whether the slot
 * has gone to another since. */
static inline uint64_t sonde_operation_word(const sonde_shape_message *shape, uint32_t slot)
{
	return shape->hash << 16 | (slot + 1);
}

static inline uint32_t sonde_operation_slot(uint64_t word)
{
	return (uint16_t) word - 1;
}

/* A run is a site's calls that follow closely on each other. */
typedef struct {
	sonde_stamp stamp; /* of its start */
	int64_t end;
	/* Totals of the slot, over all its runs and sites. */
	int64_t duration;
	uint64_t count, errors;
} sonde_run;

typedef struct {
	sonde_stamp stamp;
	double bytes;
	double blocks;
	double live_bytes;
	uint64_t size;
	uint64_t used;
} sonde_alloc_message;

typedef struct {
	sonde_stamp stamp;
	uint64_t count;
} sonde_throw_message;

typedef struct {
	uint64_t bytes;
	int64_t duration;
	uint64_t calls;
} sonde_io_amount;

typedef enum {
	SONDE_IO_NEW_STACK, /* the current one, which the slot keeps */
	SONDE_IO_OWN_STACK, /* the current one, for this message only */
	SONDE_IO_KEPT_STACK,
	SONDE_IO_NO_STACK,
} sonde_io_stack;

typedef struct {
	sonde_stamp stamp;
	sonde_io_amount amount;
	uint8_t direction; /* a sonde_sample_kind */
	uint8_t kind; /* a sonde_io_kind */
	uint8_t stack; /* a sonde_io_stack */
} sonde_io_message;

typedef struct {
	sonde_stamp stamp; /* of the start */
	int64_t duration;
	int64_t response_duration;
	int64_t cpu;
	uint64_t peak_memory;
	uint32_t status;
	uint16_t kind;
	uint16_t flags;
} sonde_request_message;

typedef struct {
	sonde_stamp stamp; /* of the start */
	int64_t duration;
	uint64_t count;
	uint64_t value;
} sonde_event_message;

typedef enum {
	SONDE_MARK_BEGIN, /* tracking starts; what is in use is untracked */
	SONDE_MARK_IF_DUE, /* a good moment for a snapshot */
	SONDE_MARK_NOW,
	SONDE_MARK_LIMIT,
} sonde_heap_mark;

typedef struct {
	sonde_stamp stamp;
	uint64_t used;
	uint64_t limit;
} sonde_heap_message;

_Static_assert(sizeof(sonde_labels_message) <= SONDE_PAYLOAD_MAX, "labels fit a message");
_Static_assert(sizeof(sonde_function_message) <= SONDE_PAYLOAD_MAX, "a function fits a message");

#endif
