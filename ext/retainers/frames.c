#include "frames.h"
#include "literals.h"

#include "zend_closures.h"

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

/* The other slots for temporary values are stale. A built-in builds its result in its caller's. */
static void trace_temporaries(
	sonde_tracer *tracer, uint32_t from, zend_execute_data *frame, const zend_execute_data *callee)
{
	const zend_op_array *code = &frame->func->op_array;
	size_t at = ((uintptr_t) frame->opline - (uintptr_t) code->opcodes) / sizeof(zend_op);

	if (at >= code->last) {
		return;
	}
	for (int i = 0; i < (int) code->last_live_range; i++) {
		const zend_live_range *range = &code->live_range[i];
		uint32_t kind = range->var & ZEND_LIVE_MASK;
		if (range->start <= at && at <= range->end && kind != ZEND_LIVE_ROPE && kind != ZEND_LIVE_SILENCE) {
			sonde_tracer_step(tracer, from, (sonde_step){SONDE_STEP_OF_CALL, "temporaries", .function = frame->func},
				ZEND_CALL_VAR(frame, range->var & ~ZEND_LIVE_MASK));
		}
	}
	uint8_t opcode = frame->opline->opcode;
	if (callee && callee->func && !ZEND_USER_CODE(callee->func->type) && frame->opline->result_type != IS_UNUSED &&
		(opcode == ZEND_DO_ICALL || opcode == ZEND_DO_FCALL || opcode == ZEND_DO_FCALL_BY_NAME)) {
		sonde_tracer_step(tracer, from, (sonde_step){SONDE_STEP_OF_CALL, "result", .function = callee->func},
			ZEND_CALL_VAR(frame, frame->opline->result.var));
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
