/* Tells places in the code apart at a small part of a stack's cost. PHP thread, in a built-in or a stream's operation.
 */
#ifndef SONDE_CALLERS_H
#define SONDE_CALLERS_H

#include "compat.h"

/* A hash of the innermost user frames' positions, by file and line and not by address, so that it holds from one
 * request to the next. It ends where the links can be stale: at a generator, and at the bottom of a fiber. */
static inline uint64_t sonde_callers_hash(int depth)
{
	uint64_t hash = 0;

	for (const zend_execute_data *frame = EG(current_execute_data); frame && frame->func && depth > 0;
		 frame = frame->prev_execute_data) {
		const zend_op_array *code = &frame->func->op_array;

		if (!ZEND_USER_CODE(code->type)) {
			if (!code->function_name) {
				break;
			}
			continue;
		}
		uint64_t position = ((uint64_t) code->line_start << 32) + (uintptr_t) frame->opline - (uintptr_t) code->opcodes;
		hash = (hash + position + ZSTR_H(code->filename)) * 0x9e3779b97f4a7c15ULL;
		depth = ZEND_CALL_INFO(frame) & ZEND_CALL_GENERATOR ? 0 : depth - 1;
	}
	return hash;
}

#endif
