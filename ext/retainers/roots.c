#include "roots.h"
#include "frames.h"
#include "recording/confinement.h"
#include "values.h"

#include "ext/standard/basic_functions.h"
#include "php_output.h"

static uint32_t root_named(sonde_tracer *tracer, const char *name)
{
	uint32_t root = sonde_paths_follow(&tracer->paths, 0, (sonde_step){SONDE_STEP_TEXT, name});

	tracer->paths.nodes[root].values = 1;
	return root;
}

/* A script's globals are named by its code, which must be known first. */
static void find_literals(void *argument)
{
	sonde_tracer *tracer = argument;

	sonde_literals_add_declared(&tracer->literals);
	if (tracer->script) {
		sonde_literals_add_code(&tracer->literals, tracer->script);
	}
	for (const zend_execute_data *frame = EG(current_execute_data); frame; frame = frame->prev_execute_data) {
		if (frame->func) {
			sonde_literals_add_code(&tracer->literals, &frame->func->op_array);
		}
	}
}

static void trace_globals(void *argument)
{
	sonde_tracer *tracer = argument;
	zend_constant *constant;

	sonde_trace_variables(tracer, 0, &EG(symbol_table), SONDE_STEP_GLOBAL, NULL);
	ZEND_HASH_FOREACH_PTR (EG(zend_constants), constant) {
		const char *name = sonde_literals_variable(&tracer->literals, constant->name);
		sonde_tracer_step(tracer, 0, (sonde_step){SONDE_STEP_CONSTANT, name}, &constant->value);
	}
	ZEND_HASH_FOREACH_END();
}

static void trace_static_variables(sonde_tracer *tracer, HashTable *functions)
{
	zend_function *function;

	ZEND_HASH_FOREACH_PTR (functions, function) {
		HashTable *variables =
			function->type == ZEND_USER_FUNCTION ? sonde_static_variables(&function->op_array) : NULL;
		if (sonde_tracer_take(tracer, variables, 0)) {
			sonde_trace_variables(tracer, 0, variables, SONDE_STEP_STATIC_VARIABLE, function);
		}
	}
	ZEND_HASH_FOREACH_END();
}

/* An inherited property's slot is indirect, which is not counted. */
static void trace_class(sonde_tracer *tracer, zend_class_entry *class)
{
	bool has_statics = class->default_static_members_count && ZEND_MAP_PTR(class->static_members_table);
	zval *statics = has_statics ? CE_STATIC_MEMBERS(class) : NULL;
	zend_string *name;
	const zend_property_info *property;
	zend_class_constant *constant;

	ZEND_HASH_FOREACH_STR_KEY_PTR(&class->properties_info, name, property)
	{
		if (statics && (property->flags & ZEND_ACC_STATIC)) {
			sonde_step step = {SONDE_STEP_STATIC_PROPERTY, ZSTR_VAL(name), class};
			sonde_tracer_step(tracer, 0, step, &statics[property->offset]);
		}
	}
	ZEND_HASH_FOREACH_END();
	ZEND_HASH_FOREACH_STR_KEY_PTR(CE_CONSTANTS_TABLE(class), name, constant)
	{
		if (constant->ce == class && Z_TYPE(constant->value) != IS_CONSTANT_AST) {
			sonde_tracer_step(tracer, 0, (sonde_step){SONDE_STEP_CONSTANT, ZSTR_VAL(name), class}, &constant->value);
		}
	}
	ZEND_HASH_FOREACH_END();
	trace_static_variables(tracer, &class->function_table);
}

static void trace_statics(void *argument)
{
	sonde_tracer *tracer = argument;
	zval *entry;

	trace_static_variables(tracer, EG(function_table));
	ZEND_HASH_FOREACH_VAL(EG(class_table), entry)
	{
		if (Z_TYPE_P(entry) == IS_PTR && (Z_CE_P(entry)->ce_flags & ZEND_ACC_LINKED)) {
			trace_class(tracer, Z_CE_P(entry));
		}
	}
	ZEND_HASH_FOREACH_END();
}

/* From the outermost on, since a value that is passed down belongs to whoever passed it. */
static void trace_frames(void *argument)
{
	size_t count = 0;

	for (const zend_execute_data *frame = EG(current_execute_data); frame; frame = frame->prev_execute_data) {
		count++;
	}
	zend_execute_data **frames = sonde_confined_memory((count + 1) * sizeof(void *)), **next = frames + count;
	for (zend_execute_data *frame = EG(current_execute_data); frame; frame = frame->prev_execute_data) {
		*--next = frame;
	}
	for (size_t i = 0; i < count; i++) {
		sonde_trace_frame(argument, 0, frames[i], frames[i + 1]);
	}
}

static void trace_handlers(sonde_tracer *tracer, const char *name, const zval *current, const zend_stack *earlier)
{
	uint32_t root = root_named(tracer, name);

	sonde_tracer_step(tracer, root, SONDE_ELEMENTS, current);
	for (int i = 0; i < zend_stack_count(earlier); i++) {
		sonde_tracer_step(tracer, root, SONDE_ELEMENTS, (zval *) zend_stack_base(earlier) + i);
	}
}

static void trace_shutdown_functions(sonde_tracer *tracer, HashTable *entries)
{
	uint32_t root = root_named(tracer, "shutdown functions");
	uint32_t elements = sonde_paths_follow(&tracer->paths, root, SONDE_ELEMENTS);
	php_shutdown_function_entry *entry;

	sonde_tracer_take(tracer, HT_GET_DATA_ADDR(entries), elements);
	ZEND_HASH_FOREACH_PTR (entries, entry) {
#if SONDE_SHUTDOWN_FUNCTION_HAS_CALL_INFO
		const zend_fcall_info *call = &entry->fci;
		sonde_tracer_step(tracer, root, SONDE_ELEMENTS, &call->function_name);
#else
		const php_shutdown_function_entry *call = entry;
		const zend_fcall_info_cache *callee = &entry->fci_cache;
		sonde_tracer_step_to_object(tracer, root, SONDE_ELEMENTS, callee->closure ? callee->closure : callee->object);
#endif
		sonde_tracer_take(tracer, entry, elements);
		sonde_tracer_take(tracer, call->params, elements);
		for (uint32_t i = 0; i < call->param_count; i++) {
			sonde_tracer_step(tracer, root, SONDE_ELEMENTS, &call->params[i]);
		}
	}
	ZEND_HASH_FOREACH_END();
}

/* Their list is private, so its built-in is asked. The pairs of object and method that it makes are in no block. */
static void trace_autoloaders(sonde_tracer *tracer)
{
	zend_function *builtin = zend_hash_str_find_ptr(EG(function_table), ZEND_STRL("spl_autoload_functions"));
	uint32_t root = root_named(tracer, "autoloaders");
	zend_execute_data call = {.func = builtin};
	zval list = {0}, *loader;

	if (builtin && builtin->type == ZEND_INTERNAL_FUNCTION) {
		builtin->internal_function.handler(&call, &list);
	}
	if (Z_TYPE(list) == IS_ARRAY) {
		ZEND_HASH_FOREACH_VAL(Z_ARRVAL(list), loader)
		{
			const zval *object = Z_TYPE_P(loader) == IS_ARRAY ? zend_hash_index_find(Z_ARRVAL_P(loader), 0) : loader;
			sonde_tracer_step(tracer, root, SONDE_ELEMENTS, object);
		}
		ZEND_HASH_FOREACH_END();
	}
}

static void trace_output_buffers(sonde_tracer *tracer)
{
	uint32_t root = root_named(tracer, "output buffers");

	for (int i = 0; i < zend_stack_count(&OG(handlers)); i++) {
		const php_output_handler *handler = ((php_output_handler **) zend_stack_base(&OG(handlers)))[i];
		sonde_tracer_take(tracer, handler, root);
		sonde_tracer_take(tracer, handler->buffer.data, root);
		if (handler->flags & PHP_OUTPUT_HANDLER_USER) {
			sonde_tracer_step(tracer, root, SONDE_ELEMENTS, &handler->func.user->zoh);
		}
	}
}

static void trace_callbacks(void *argument)
{
	sonde_tracer *tracer = argument;

	if (BG(user_shutdown_function_names)) {
		trace_shutdown_functions(tracer, BG(user_shutdown_function_names));
	}
	trace_handlers(tracer, "error handlers", &EG(user_error_handler), &EG(user_error_handlers));
	trace_handlers(tracer, "exception handlers", &EG(user_exception_handler), &EG(user_exception_handlers));
	trace_output_buffers(tracer);
	trace_autoloaders(tracer);
}

void sonde_trace_roots(sonde_tracer *tracer)
{
	sonde_confined_try(find_literals, tracer);
	sonde_confined_try(trace_statics, tracer);
	sonde_confined_try(trace_globals, tracer);
	sonde_trace_queued(tracer);
	sonde_confined_try(trace_frames, tracer);
	sonde_trace_queued(tracer);
	sonde_confined_try(trace_callbacks, tracer);
	sonde_trace_queued(tracer);
}
