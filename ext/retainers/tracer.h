/* Follows references breadth first, and charges each block of the heap to the first path that reaches it. It writes to
 * no value, and follows a pointer only into a block that is in use and not yet taken. */
#ifndef SONDE_TRACER_H
#define SONDE_TRACER_H

#include "heap_map.h"
#include "literals.h"
#include "paths.h"

#define SONDE_NO_KEEPER UINT32_MAX

typedef struct {
	const void *address;
	uint32_t path;
	uint32_t depth; /* in a scan: how many more pointers may be followed */
} sonde_pending;

typedef struct {
	sonde_pending *items;
	size_t done, count, capacity;
} sonde_queue;

/* The live heap's samples. */
typedef struct {
	/* The block's slot, or SONDE_NO_HEAP_SLOT. */
	uint32_t (*slot_of)(void *context, const void *block);
	void *context;
} sonde_samples;

typedef struct {
	sonde_heap_map map;
	sonde_paths paths;
	sonde_literals literals;
	const zend_op_array *script; /* code that has run and is on no frame any more, or NULL */
	sonde_samples samples;
	uint32_t keepers[SONDE_HEAP_SLOTS]; /* the path of each sampled block, or SONDE_NO_KEEPER */

	sonde_queue values; /* arrays and objects whose contents are still to be followed */
	/* Objects of extensions, and resources. Their private memory is scanned last: first that of those with elements. */
	sonde_queue containers, opaque;
	uint32_t *references; /* while this is set, it counts those to each object, by its handle */
	bool in_garbage; /* whose references keep nothing */
} sonde_tracer;

void sonde_queue_open(sonde_queue *queue, size_t capacity);
void sonde_queue_add(sonde_queue *queue, sonde_pending pending);

/* Takes the block that holds this address, if it is not taken. */
bool sonde_tracer_take(sonde_tracer *tracer, const void *address, uint32_t path);
/* The value is one of those that a step leads to. */
void sonde_tracer_step(sonde_tracer *tracer, uint32_t from, sonde_step step, const zval *value);
void sonde_tracer_step_to_object(sonde_tracer *tracer, uint32_t from, sonde_step step, zend_object *object);
/* The same, for a path that has counted it already. */
void sonde_tracer_reach(sonde_tracer *tracer, uint32_t path, zend_refcounted *value, uint8_t type);

#endif
