#include "remainders.h"
#include "recording/confinement.h"
#include "values.h"

#define UNLIMITED UINT32_MAX
/* From a class to its table of methods, a method, its attributes, and their arguments. */
#define CODE_DEPTH 5

static uint32_t marker(sonde_tracer *tracer, const char *name)
{
	return sonde_paths_follow(&tracer->paths, 0, (sonde_step){SONDE_STEP_MARKER, name});
}

/* NULL unless this handle's object lives, and no path has reached it. */
static zend_object *unreached(const sonde_tracer *tracer, uint32_t handle)
{
	zend_object *object = EG(objects_store).object_buckets[handle];
	sonde_block block;

	return IS_OBJ_VALID(object) && sonde_heap_map_find(&tracer->map, object, &block) &&
			!sonde_block_is_taken(&tracer->map, &block) && !(OBJ_FLAGS(object) & IS_OBJ_FREE_CALLED)
		? object
		: NULL;
}

static void reach_object(sonde_tracer *tracer, uint32_t path, zend_object *object)
{
	sonde_tracer_reach(tracer, path, (zend_refcounted *) object, IS_OBJECT);
	sonde_trace_queued(tracer);
}

/* For each unreached object, the references to it from others of them. This is a trial, and takes nothing. */
static uint32_t *count_references(sonde_tracer *tracer)
{
	uint32_t *references = sonde_confined_memory(EG(objects_store).top * sizeof(*references));
	void *marks = memcpy(sonde_confined_memory(tracer->map.marks_size), tracer->map.marks, tracer->map.marks_size);
	sonde_paths paths = tracer->paths;
	size_t containers = tracer->containers.count, opaque = tracer->opaque.count;

	sonde_paths_open(&tracer->paths);
	tracer->references = references;
	tracer->in_garbage = true;
	for (uint32_t handle = 1; handle < EG(objects_store).top; handle++) {
		zend_object *object = unreached(tracer, handle);
		if (object) {
			reach_object(tracer, marker(tracer, SONDE_MARKER_CYCLES), object);
			references[handle]--;
		}
	}
	tracer->references = NULL;
	tracer->in_garbage = false;
	tracer->containers.count = containers;
	tracer->opaque.count = opaque;
	tracer->paths = paths;
	tracer->map.marks = marks;
	return references;
}

/* As the collector would: an object with more references than the unreached ones make up is held from outside. */
static void trace_unreached_objects(void *argument)
{
	sonde_tracer *tracer = argument;
	const uint32_t *references = count_references(tracer);
	uint32_t held = sonde_paths_follow(&tracer->paths, 0, (sonde_step){SONDE_STEP_TEXT, "held by PHP or an extension"});
	zend_resource *resource;

	for (uint32_t handle = 1; handle < EG(objects_store).top; handle++) {
		zend_object *object = unreached(tracer, handle);
		if (object && GC_REFCOUNT(object) > references[handle]) {
			tracer->paths.nodes[held].values++;
			reach_object(tracer, held, object);
		}
	}
	tracer->in_garbage = true;
	for (uint32_t handle = 1; handle < EG(objects_store).top; handle++) {
		zend_object *object = unreached(tracer, handle);
		if (object) {
			reach_object(tracer, marker(tracer, SONDE_MARKER_CYCLES), object);
		}
	}
	ZEND_HASH_FOREACH_PTR (&EG(regular_list), resource) {
		sonde_tracer_reach(tracer, held, (zend_refcounted *) resource, IS_RESOURCE);
	}
	ZEND_HASH_FOREACH_END();
}

/* Takes each block that a word of this memory points into, and queues it to be scanned in turn. By now all values are
 * taken, so a stale word or a weak reference can only misplace other private memory. */
static void scan(sonde_tracer *tracer, const void *start, size_t size, uint32_t path, uint32_t depth)
{
	for (void *const *word = start; word < (void *const *) start + size / sizeof(*word); word++) {
		if (sonde_tracer_take(tracer, *word, path) && depth > 1) {
			sonde_queue_add(&tracer->values, (sonde_pending){*word, path, depth - 1});
		}
	}
}

static void scan_queued(sonde_tracer *tracer)
{
	sonde_block block;

	while (tracer->values.done < tracer->values.count) {
		sonde_pending next = tracer->values.items[tracer->values.done++];
		if (sonde_heap_map_find(&tracer->map, next.address, &block)) {
			scan(tracer, block.start, block.size, next.path, next.depth);
		}
	}
}

/* An extension's fields lie before the engine's part of its object, or else after it. */
static void scan_private_memory(sonde_tracer *tracer, const sonde_queue *owners)
{
	sonde_block block;

	for (const sonde_pending *owner = owners->items; owner < owners->items + owners->count; owner++) {
		if (sonde_heap_map_find(&tracer->map, owner->address, &block)) {
			size_t before = (const char *) owner->address - block.start;
			scan(tracer, block.start, before ? before : block.size, owner->path, UNLIMITED);
		}
	}
	scan_queued(tracer);
}

/* Objects point to their classes, so what leads on to all code is taken before they are scanned. */
static void take_code(void *argument)
{
	sonde_tracer *tracer = argument;
	uint32_t code = marker(tracer, SONDE_MARKER_CODE), stack = marker(tracer, SONDE_MARKER_CALL_STACK);
	zend_string *string;

	for (const zend_arena *arena = CG(arena); arena; arena = arena->prev) {
		sonde_tracer_take(tracer, arena, code);
	}
	sonde_tracer_take(tracer, HT_GET_DATA_ADDR(&CG(interned_strings)), code);
	ZEND_HASH_FOREACH_STR_KEY(&CG(interned_strings), string)
	{
		sonde_tracer_take(tracer, string, code);
	}
	ZEND_HASH_FOREACH_END();
	for (zend_vm_stack page = EG(vm_stack); page; page = page->prev) {
		sonde_tracer_take(tracer, page, stack);
	}
	for (const zend_execute_data *frame = EG(current_execute_data); frame; frame = frame->prev_execute_data) {
		sonde_tracer_take(tracer, frame, stack);
	}
}

static void scan_table(sonde_tracer *tracer, const HashTable *table, uint32_t path)
{
	scan(tracer, table->arData, table->nNumUsed * sizeof(Bucket), path, CODE_DEPTH);
}

static void scan_code(void *argument)
{
	sonde_tracer *tracer = argument;
	uint32_t code = marker(tracer, SONDE_MARKER_CODE);

	for (const zend_arena *arena = CG(arena); arena; arena = arena->prev) {
		scan(tracer, arena, arena->ptr - (const char *) arena, code, CODE_DEPTH);
	}
	/* What is being compiled. */
	scan(tracer, &CG(ast_arena), sizeof(void *), code, CODE_DEPTH);
	scan(tracer, &CG(active_op_array), sizeof(void *), code, CODE_DEPTH);
	scan_table(tracer, EG(function_table), code);
	scan_table(tracer, EG(class_table), code);
	scan_table(tracer, EG(zend_constants), code);
	for (const zend_execute_data *frame = EG(current_execute_data); frame; frame = frame->prev_execute_data) {
		scan(tracer, &frame->func, sizeof(void *), code, CODE_DEPTH);
	}
	scan_queued(tracer);
}

static void take_engine_tables(sonde_tracer *tracer)
{
	uint32_t engine = marker(tracer, SONDE_MARKER_ENGINE_TABLES);
	zend_string *file;

	scan(tracer, (char *) &EG(uninitialized_zval), sizeof(zend_executor_globals), engine, 1);
	ZEND_HASH_FOREACH_STR_KEY(&EG(included_files), file)
	{
		sonde_tracer_take(tracer, file, engine);
	}
	ZEND_HASH_FOREACH_END();
}

void sonde_trace_remainders(sonde_tracer *tracer, size_t used)
{
	if (!sonde_confined_try(trace_unreached_objects, tracer)) {
		sonde_confinement_leave(SONDE_COPY_CRASHED);
	}
	sonde_confined_try(take_code, tracer);
	scan_private_memory(tracer, &tracer->containers);
	scan_private_memory(tracer, &tracer->opaque);
	take_engine_tables(tracer);
	sonde_confined_try(scan_code, tracer);

	uint32_t rest = marker(tracer, SONDE_MARKER_UNEXPLAINED);
	for (uint32_t path = 0; path < tracer->paths.count; path++) {
		used -= SONDE_MIN(tracer->paths.nodes[path].bytes, used);
	}
	tracer->paths.nodes[rest].bytes += used;
	for (uint32_t slot = 0; slot < SONDE_HEAP_SLOTS; slot++) {
		tracer->keepers[slot] = tracer->keepers[slot] == SONDE_NO_KEEPER ? rest : tracer->keepers[slot];
	}
}
