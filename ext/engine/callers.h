/* Tells places in the code apart at a small part of a stack's cost. PHP thread, in a built-in or a stream's operation.
 */
#ifndef SONDE_CALLERS_H
#define SONDE_CALLERS_H

#include "compat.h"

/* A hash of the innermost user frames' positions. The file is part of it, since other code may come to have an address.
 * The thread reads its own stack while it stands still, so each link holds, as it does for a backtrace. */
static zend_always_inline uint64_t sonde_callers_hash(int depth)
{
	uint64_t hash = 0;

	for (const zend_execute_data *frame = EG(current_execute_data); frame; frame = frame->prev_execute_data) {
		if (frame->func && ZEND_USER_CODE(frame->func->type)) {
			hash = (hash + (uintptr_t) frame->opline + ZSTR_H(frame->func->op_array.filename)) * 0x9e3779b97f4a7c15ULL;
			if (--depth == 0) {
				break;
			}
		}
	}
	return hash;
}

#endif
