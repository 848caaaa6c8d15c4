#include "tracer.h"
#include "recording/confinement.h"

/* In a block's note, beside its path. */
#define SHARED_ALREADY 0x80000000U

void sonde_queue_open(sonde_queue *queue, size_t capacity)
{
	*queue = (sonde_queue){sonde_confined_memory(capacity * sizeof(*queue->items)), .capacity = capacity};
}

/* An empty queue starts over, so that a long chain takes no memory. */
void sonde_queue_add(sonde_queue *queue, sonde_pending pending)
{
	if (queue->done == queue->count) {
		queue->done = queue->count = 0;
	}
	if (queue->count < queue->capacity) {
		queue->items[queue->count++] = pending;
	}
}

static void charge(sonde_tracer *tracer, const sonde_block *block, uint32_t path)
{
	uint32_t slot = tracer->samples.slot_of(tracer->samples.context, block->start);

	sonde_block_take(&tracer->map, block);
	tracer->paths.nodes[path].bytes += block->size;
	if (slot != SONDE_NO_HEAP_SLOT) {
		tracer->keepers[slot] = path;
	}
}

bool sonde_tracer_take(sonde_tracer *tracer, const void *address, uint32_t path)
{
	sonde_block block;

	if (!sonde_heap_map_find(&tracer->map, address, &block) || sonde_block_is_taken(&tracer->map, &block)) {
		return false;
	}
	charge(tracer, &block, path);
	return true;
}

static void meet_again(sonde_tracer *tracer, const sonde_block *block, uint32_t path)
{
	uint32_t note = *block->note;

	if (note && !tracer->in_garbage &&
		sonde_paths_share(&tracer->paths, note & ~SHARED_ALREADY, path, !(note & SHARED_ALREADY))) {
		*block->note |= SHARED_ALREADY;
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): a reference never holds another */
void sonde_tracer_reach(sonde_tracer *tracer, uint32_t path, zend_refcounted *value, uint8_t type)
{
	sonde_block block;

	if (!sonde_heap_map_find(&tracer->map, value, &block) || (type != IS_OBJECT && block.start != (char *) value) ||
		GC_TYPE(value) != type) {
		return;
	}
	const zend_object *object = type == IS_OBJECT ? (zend_object *) value : NULL;
	if (object && tracer->references && object->handle < EG(objects_store).top) {
		tracer->references[object->handle]++;
	}
	if (sonde_block_is_taken(&tracer->map, &block)) {
		meet_again(tracer, &block, path);
		return;
	}
	if (object) {
		uint32_t step = path;
		path = sonde_paths_follow(&tracer->paths, step, (sonde_step){SONDE_STEP_CLASS, .class = object->ce});
		tracer->paths.nodes[path].values += path != step;
	}
	charge(tracer, &block, path);
	if (GC_REFCOUNT(value) > 1) {
		*block.note = path;
	}
	if (type == IS_ARRAY || type == IS_OBJECT) {
		sonde_queue_add(&tracer->values, (sonde_pending){value, path});
	} else if (type == IS_RESOURCE) {
		sonde_queue_add(&tracer->opaque, (sonde_pending){value, path});
	} else if (type == IS_REFERENCE) {
		const zval *inner = &((zend_reference *) value)->val;
		if (Z_REFCOUNTED_P(inner) && !Z_ISREF_P(inner)) {
			sonde_tracer_reach(tracer, path, Z_COUNTED_P(inner), Z_TYPE_P(inner));
		}
	}
}

void sonde_tracer_step(sonde_tracer *tracer, uint32_t from, sonde_step step, const zval *value)
{
	if (Z_REFCOUNTED_P(value)) {
		uint32_t path = sonde_paths_follow(&tracer->paths, from, step);
		tracer->paths.nodes[path].values += path != from || step.form == SONDE_STEP_KEY;
		sonde_tracer_reach(tracer, path, Z_COUNTED_P(value), Z_TYPE_P(value));
	}
}

void sonde_tracer_step_to_object(sonde_tracer *tracer, uint32_t from, sonde_step step, zend_object *object)
{
	zval value;

	if (object) {
		ZVAL_OBJ(&value, object);
		sonde_tracer_step(tracer, from, step, &value);
	}
}
