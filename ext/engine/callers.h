/* Tells places in the code apart at a small part of a stack's cost. PHP thread, in a built-in or a stream's operation.
 * The thread reads its own stack while it stands still, so each link holds, as it does for a backtrace. */
#ifndef SONDE_CALLERS_H
#define SONDE_CALLERS_H

#include "walk.h"

#include "zend_generators.h"

#define SONDE_FINGERPRINT_DEPTH 512
/* Nanoseconds for each frame. */
#define SONDE_FINGERPRINT_EFFORT 3

/* A generator that is thrown into is current without running, and its link may then be stale. In older versions, one
 * that yields from an iterator looks the same. */
static zend_always_inline bool sonde_link_may_be_stale(const zend_execute_data *frame)
{
	return frame->func && UNEXPECTED(ZEND_CALL_INFO(frame) & ZEND_CALL_GENERATOR) &&
		!(((const zend_generator *) frame->return_value)->flags & ZEND_GENERATOR_CURRENTLY_RUNNING);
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

typedef struct {
	uint64_t hash;
	int64_t effort; /* as the peeker counts it */
} sonde_fingerprint;

/* Equal for equal stacks while their code stays where it is. Only the innermost frames of a very deep one count. */
sonde_fingerprint sonde_callers_fingerprint(sonde_walker *walker);

#endif
