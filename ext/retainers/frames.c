#include "frames.h"

#include "zend_closures.h"
#include "zend_generators.h"

/* The compiler names the variables of a function's static and bound ones; others can be named by data. */
void sonde_trace_variables(
	sonde_tracer *tracer, uint32_t from, HashTable *table, sonde_step_form form, const zend_function *function)
{
	bool compiled = form == SONDE_STEP_STATIC_VARIABLE || form == SONDE_STEP_BINDING;
	zend_string *key;
	zval *value;

	ZEND_HASH_FOREACH_STR_KEY_VAL_IND(table, key, value)
	{
		const char *name = compiled && key ? ZSTR_VAL(key) : sonde_literals_variable(&tracer->literals, key);
		sonde_tracer_step(tracer, from, (sonde_step){form, name, .function = function}, value);
	}
	ZEND_HASH_FOREACH_END();
}

static void trace_locals(sonde_tracer *tracer, uint32_t from, zend_execute_data *frame)
{
	const zend_op_array *code = &frame->func->op_array;

	if (!(ZEND_CALL_INFO(frame) & ZEND_CALL_HAS_SYMBOL_TABLE)) {
		for (int i = 0; i < (int) code->last_var; i++) {
			sonde_step step = {SONDE_STEP_LOCAL, ZSTR_VAL(code->vars[i]), .function = frame->func};
			sonde_tracer_step(tracer, from, step, ZEND_CALL_VAR_NUM(frame, i));
		}
		return;
	}
	/* Included code shares the table of the function that included it, and that of the globals is in no block. */
	if (sonde_tracer_take(tracer, frame->symbol_table, from)) {
		sonde_tracer_take(tracer, HT_GET_DATA_ADDR(frame->symbol_table), from);
		sonde_trace_variables(tracer, from, frame->symbol_table, SONDE_STEP_LOCAL, frame->func);
	}
}

/* A list may be filled before its length is set, so the rest of it is scanned as private memory is. */
static void trace_result(sonde_tracer *tracer, uint32_t from, const zend_function *builtin, const zval *result)
{
	sonde_step step = {SONDE_STEP_OF_CALL, "result", .function = builtin};
	sonde_block block;

	sonde_tracer_step(tracer, from, step, result);
	if (Z_TYPE_P(result) == IS_ARRAY && sonde_heap_map_find(&tracer->map, Z_ARR_P(result), &block)) {
		uint32_t list = sonde_paths_follow(&tracer->paths, from, step);
		sonde_queue_add(&tracer->containers,
			(sonde_pending){
				HT_GET_DATA_ADDR(Z_ARR_P(result)), sonde_paths_follow(&tracer->paths, list, SONDE_ELEMENTS)});
	}
}

static bool is_suspended(const zend_execute_data *frame)
{
	return (ZEND_CALL_INFO(frame) & ZEND_CALL_GENERATOR) &&
		!(((const zend_generator *) frame->return_value)->flags & ZEND_GENERATOR_CURRENTLY_RUNNING);
}

/* Those that live across this opcode, and its operands; the other slots are stale. A built-in builds its result in its
 * caller's. A PHP that delays a death at the memory limit until the next opcode has begun to unwind by then. */
static void trace_temporaries(
	sonde_tracer *tracer, uint32_t from, zend_execute_data *frame, const zend_execute_data *callee)
{
	const zend_op_array *code = &frame->func->op_array;
	const zend_op *op = frame->opline == EG(exception_op) ? EG(opline_before_exception) : frame->opline;
	bool suspended = is_suspended(frame); /* it points past its yield, whose operands are gone */
	size_t at = ((uintptr_t) op - (uintptr_t) code->opcodes) / sizeof(zend_op) - suspended;
	sonde_step step = {SONDE_STEP_OF_CALL, "temporaries", .function = frame->func};

	if (at >= code->last) {
		return;
	}
	for (int i = 0; i < (int) code->last_live_range; i++) {
		const zend_live_range *range = &code->live_range[i];
		uint32_t kind = range->var & ZEND_LIVE_MASK;
		if (range->start <= at && at < range->end && kind != ZEND_LIVE_ROPE && kind != ZEND_LIVE_SILENCE) {
			sonde_tracer_step(tracer, from, step, ZEND_CALL_VAR(frame, range->var & ~ZEND_LIVE_MASK));
		}
	}
	if (suspended) {
		return;
	}
	if (op->op1_type & (IS_TMP_VAR | IS_VAR)) {
		sonde_tracer_step(tracer, from, step, ZEND_CALL_VAR(frame, op->op1.var));
	}
	if (op->op2_type & (IS_TMP_VAR | IS_VAR)) {
		sonde_tracer_step(tracer, from, step, ZEND_CALL_VAR(frame, op->op2.var));
	}
	if (callee && callee->func && !ZEND_USER_CODE(callee->func->type) && op->result_type != IS_UNUSED &&
		(op->opcode == ZEND_DO_ICALL || op->opcode == ZEND_DO_FCALL || op->opcode == ZEND_DO_FCALL_BY_NAME)) {
		trace_result(tracer, from, callee->func, ZEND_CALL_VAR(frame, op->result.var));
	}
}

void sonde_trace_frame(sonde_tracer *tracer, uint32_t from, zend_execute_data *frame, const zend_execute_data *callee)
{
	const zend_function *function = frame->func;
	uint32_t info = ZEND_CALL_INFO(frame), count = ZEND_CALL_NUM_ARGS(frame);
	zval *arguments = ZEND_CALL_ARG(frame, 1);

	if (!function) {
		return;
	}
	if (ZEND_USER_CODE(function->type)) {
		const zend_op_array *code = &function->op_array;
		sonde_literals_add_code(&tracer->literals, code);
		trace_locals(tracer, from, frame);
		trace_temporaries(tracer, from, frame, callee);
		arguments = ZEND_CALL_VAR_NUM(frame, code->last_var + code->T);
		count = info & ZEND_CALL_FREE_EXTRA_ARGS ? count - code->num_args : 0;
	}
	for (uint32_t i = 0; i < count; i++) {
		sonde_tracer_step(
			tracer, from, (sonde_step){SONDE_STEP_OF_CALL, "arguments", .function = function}, &arguments[i]);
	}
	if (info & ZEND_CALL_RELEASE_THIS) {
		sonde_tracer_step_to_object(
			tracer, from, (sonde_step){SONDE_STEP_LOCAL, "this", .function = function}, Z_OBJ(frame->This));
	}
	if (info & ZEND_CALL_CLOSURE) {
		sonde_tracer_step_to_object(tracer, from, (sonde_step){SONDE_STEP_OF_CALL, "itself", .function = function},
			ZEND_CLOSURE_OBJECT(function));
	}
}
