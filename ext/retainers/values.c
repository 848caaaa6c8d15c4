#include "values.h"
#include "frames.h"
#include "recording/confinement.h"

#include "zend_closures.h"
#include "zend_fibers.h"
#include "zend_generators.h"

static uint32_t count_elements(sonde_tracer *tracer, uint32_t from, size_t count)
{
	uint32_t path = sonde_paths_follow(&tracer->paths, from, SONDE_ELEMENTS);

	tracer->paths.nodes[path].values += count;
	return path;
}

static void reach(sonde_tracer *tracer, uint32_t path, const zval *value)
{
	if (Z_REFCOUNTED_P(value)) {
		sonde_tracer_reach(tracer, path, Z_COUNTED_P(value), Z_TYPE_P(value));
	}
}

static void reach_key(sonde_tracer *tracer, uint32_t path, zend_string *key)
{
	if (key && !ZSTR_IS_INTERNED(key)) {
		sonde_tracer_reach(tracer, path, (zend_refcounted *) key, IS_STRING);
	}
}

/* The table's own storage goes with the elements that have no name, since it grows with them. */
static void trace_array(sonde_tracer *tracer, uint32_t from, HashTable *array)
{
	uint32_t elements = 0;
	size_t unnamed = 0;
	zend_string *key;
	zval *value;

	ZEND_HASH_FOREACH_STR_KEY_VAL_IND(array, key, value)
	{
		const char *name = sonde_literals_name(&tracer->literals, key);
		if (name) {
			sonde_tracer_step(tracer, from, (sonde_step){SONDE_STEP_KEY, name}, value);
			continue;
		}
		elements = unnamed++ ? elements : count_elements(tracer, from, 0);
		reach_key(tracer, elements, key);
		reach(tracer, elements, value);
	}
	ZEND_HASH_FOREACH_END();
	sonde_tracer_take(tracer, HT_GET_DATA_ADDR(array), unnamed ? count_elements(tracer, from, unnamed) : from);
}

static void trace_properties(sonde_tracer *tracer, uint32_t from, zend_object *object)
{
	const zend_class_entry *class = object->ce;
	zend_string *key;
	zval *value;

	for (int slot = 0; slot < class->default_properties_count; slot++) {
		if (Z_REFCOUNTED(object->properties_table[slot])) {
			const zend_property_info *info = class->properties_info_table[slot];
			const char *name = info ? zend_get_unmangled_property_name(info->name) : NULL;
			sonde_tracer_step(tracer, from, (sonde_step){SONDE_STEP_PROPERTY, name}, &object->properties_table[slot]);
		}
	}
	if (!sonde_tracer_take(tracer, object->properties, from)) {
		return;
	}
	sonde_tracer_take(tracer, HT_GET_DATA_ADDR(object->properties), from);
	/* The declared ones are indirect there, which is not counted. */
	ZEND_HASH_FOREACH_STR_KEY_VAL(object->properties, key, value)
	{
		reach_key(tracer, from, key);
		sonde_tracer_step(
			tracer, from, (sonde_step){SONDE_STEP_PROPERTY, sonde_literals_name(&tracer->literals, key)}, value);
	}
	ZEND_HASH_FOREACH_END();
}

/* One that was made of a named function shares that function's static variables, which are roots. */
static void trace_closure(sonde_tracer *tracer, uint32_t from, zend_object *object)
{
	zend_function *function = (zend_function *) zend_get_closure_method_def(object);
	zval closure;

	ZVAL_OBJ(&closure, object);
	sonde_tracer_step(tracer, from, (sonde_step){SONDE_STEP_BINDING, "this"}, zend_get_closure_this_ptr(&closure));
	if (function->type != ZEND_USER_FUNCTION) {
		return;
	}
	zend_op_array *code = &function->op_array;
	HashTable *bound = sonde_static_variables(code);
	sonde_literals_add_code(&tracer->literals, code);
	if (code->fn_flags & ZEND_ACC_HEAP_RT_CACHE) {
		sonde_tracer_take(tracer, ZEND_MAP_PTR(code->run_time_cache), from);
	}
	if (sonde_tracer_take(tracer, bound, from)) {
		sonde_tracer_take(tracer, HT_GET_DATA_ADDR(bound), from);
		sonde_trace_variables(tracer, from, bound, SONDE_STEP_BINDING, NULL);
	}
}

/* The frame of one that is running is among those of the thread, or of a fiber. */
static void trace_generator(sonde_tracer *tracer, uint32_t from, zend_generator *generator)
{
	static const sonde_step yielded = {SONDE_STEP_TEXT, "yielded"}, delegate = {SONDE_STEP_TEXT, "yield from"};

	sonde_tracer_take(tracer, generator->execute_data, from);
	if (generator->execute_data && !(generator->flags & ZEND_GENERATOR_CURRENTLY_RUNNING)) {
		sonde_trace_frame(tracer, from, generator->execute_data, NULL);
	}
	sonde_tracer_step(tracer, from, yielded, &generator->value);
	sonde_tracer_step(tracer, from, yielded, &generator->key);
	sonde_tracer_step(tracer, from, (sonde_step){SONDE_STEP_TEXT, "returned"}, &generator->retval);
	sonde_tracer_step(tracer, from, delegate, &generator->values);
	sonde_tracer_step_to_object(tracer, from, delegate, generator->node.parent ? &generator->node.parent->std : NULL);
}

static void trace_fiber(sonde_tracer *tracer, uint32_t from, zend_fiber *fiber)
{
	bool suspended = fiber->context.status == ZEND_FIBER_STATUS_SUSPENDED && !fiber->caller;

	for (zend_execute_data *frame = suspended ? fiber->execute_data : NULL, *callee = NULL;
		 frame && frame != fiber->stack_bottom; callee = frame, frame = frame->prev_execute_data) {
		sonde_tracer_take(tracer, frame, from);
		sonde_trace_frame(tracer, from, frame, callee);
	}
	sonde_tracer_step(tracer, from, (sonde_step){SONDE_STEP_TEXT, "callback"}, &fiber->fci.function_name);
	sonde_tracer_step(tracer, from, (sonde_step){SONDE_STEP_TEXT, "returned"}, &fiber->result);
}

/* What an extension's object tells the garbage collector, which leaves out weak references. Its private memory then
 * goes with those elements, if it has any. */
static void trace_elements(sonde_tracer *tracer, uint32_t from, zend_object *object)
{
	zval *values = NULL;
	int count = 0;
	HashTable *table = object->handlers->get_gc ? object->handlers->get_gc(object, &values, &count) : NULL;
	size_t elements = 0;

	count = values == object->properties_table ? 0 : count;
	if (table && table != object->properties) {
		trace_array(tracer, from, table);
	}
	/* A list that is kept in one array needs no step of its own. */
	if (count == 1 && Z_TYPE_P(values) == IS_ARRAY) {
		reach(tracer, from, values);
		count = 0;
	}
	for (int i = 0; i < count; i++) {
		elements += Z_REFCOUNTED(values[i]);
	}
	uint32_t path = elements ? count_elements(tracer, from, elements) : from;
	for (int i = 0; i < count; i++) {
		reach(tracer, path, &values[i]);
	}
	sonde_queue_add(elements ? &tracer->containers : &tracer->opaque, (sonde_pending){object, path});
}

static void trace_object(sonde_tracer *tracer, uint32_t from, zend_object *object)
{
	trace_properties(tracer, from, object);
	if (object->ce == zend_ce_closure) {
		trace_closure(tracer, from, object);
	} else if (object->ce == zend_ce_generator) {
		trace_generator(tracer, from, (zend_generator *) object);
	} else if (object->ce == zend_ce_fiber) {
		trace_fiber(tracer, from, (zend_fiber *) object);
	} else if (object->handlers != &std_object_handlers || SONDE_OBJECT_IS_LAZY(object)) {
		trace_elements(tracer, from, object);
	}
}

static void trace_all(void *argument)
{
	sonde_tracer *tracer = argument;

	while (tracer->values.done < tracer->values.count) {
		sonde_pending next = tracer->values.items[tracer->values.done++];
		zend_refcounted *value = (zend_refcounted *) next.address;
		if (GC_TYPE(value) == IS_ARRAY) {
			trace_array(tracer, next.path, (HashTable *) value);
		} else {
			trace_object(tracer, next.path, (zend_object *) value);
		}
	}
}

void sonde_trace_queued(sonde_tracer *tracer)
{
	while (!sonde_confined_try(trace_all, tracer)) {
	}
}
