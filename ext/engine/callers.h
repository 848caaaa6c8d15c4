/* Tells places in the code apart at a small part of a stack's cost. PHP thread, in a built-in or a stream's operation.
 * The thread reads its own stack while it stands still, so each link holds, as it does for a backtrace. */
#ifndef SONDE_CALLERS_H
#define SONDE_CALLERS_H

#include "compat.h"

#include "zend_generators.h"

#define SONDE_FINGERPRINT_DEPTH 512

/* Only a generator that is thrown into can be current without running, and its link may then be stale. */
static zend_always_inline const zend_execute_data *sonde_caller_of(const zend_execute_data *frame)
{
	bool is_stale = frame->func && UNEXPECTED(ZEND_CALL_INFO(frame) & ZEND_CALL_GENERATOR) &&
		!(((const zend_generator *) frame->return_value)->flags & ZEND_GENERATOR_CURRENTLY_RUNNING);

	return is_stale ? NULL : frame->prev_execute_data;
}

static inline uint64_t sonde_callers_add(uint64_t hash, uintptr_t position)
{
	return (hash + position) * 0x9e3779b97f4a7c15ULL;
}

/* A hash of the innermost user frames' positions. The file is part of it, since other code may come to have an address.
 */
static zend_always_inline uint64_t sonde_callers_hash(int depth)
{
	uint64_t hash = 0;

	for (const zend_execute_data *frame = EG(current_execute_data); frame; frame = frame->prev_execute_data) {
		if (frame->func && ZEND_USER_CODE(frame->func->type)) {
			hash = sonde_callers_add(hash, (uintptr_t) frame->opline + ZSTR_H(frame->func->op_array.filename));
			if (--depth == 0) {
				break;
			}
		}
	}
	return hash;
}

/* Equal for equal stacks while their code stays where it is. Only the innermost frames of a very deep one count, and
 * `*frames` says how many did. */
uint64_t sonde_callers_fingerprint(uint32_t *frames);

#endif
