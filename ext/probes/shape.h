/* A shape is what an operation's calls have in common: its kind, its text without values, and its target. Making the
 * text is the dear part of a call, so shapes are remembered. PHP thread. They are outside PHP's heap and outside
 * sonde_thread, so they outlive requests and forks. */
#ifndef SONDE_SHAPE_H
#define SONDE_SHAPE_H

#include "engine/compat.h"
#include "recording/message.h"

typedef struct {
	uint32_t references;
	/* The operations probe's. */
	uint32_t calls, skips;
	uint32_t site_slot;
	uint64_t site_key, request;
	sonde_shape_message message;
} sonde_shape;

/* These two lend the shape until the next definition. `key` is any hash of all that the text and the target were made
 * from, and is never recorded. 0 is no key. Both keep errno. */
sonde_shape *sonde_shape_recall(uint64_t key); /* or NULL */
/* Long texts are cut. NULL when memory runs out. */
sonde_shape *sonde_shape_define(uint64_t key, sonde_operation_kind kind, sonde_text text, sonde_text target);

/* One that nothing holds any more. */
void sonde_shape_free(sonde_shape *shape);

/* Both take NULL. */
static inline sonde_shape *sonde_shape_hold(sonde_shape *shape)
{
	if (shape) {
		shape->references++;
	}
	return shape;
}

static inline void sonde_shape_release(sonde_shape *shape)
{
	if (shape && --shape->references == 0) {
		sonde_shape_free(shape);
	}
}

/* When the thread or the module ends. */
void sonde_shape_forget_all(void);

static inline sonde_text sonde_shape_target(const sonde_shape *shape)
{
	return (sonde_text){shape->message.text + shape->message.text_length, shape->message.target_length};
}

#endif
