#include "callers.h"

#include <errno.h>

/* One placeholder stands for all generators that wait in `yield from`. It names the outermost, and each names the one
 * that it waits for. The frame of a closure's __invoke() also ends without a function. */
static zend_never_inline uint64_t add_delegates(uint64_t hash, const zend_execute_data *frame, uint32_t *count)
{
	bool is_placeholder = Z_TYPE(frame->This) == IS_OBJECT && Z_OBJCE(frame->This) == zend_ce_generator;
	const zend_generator *generator = is_placeholder ? (const zend_generator *) Z_OBJ(frame->This) : NULL;

	for (; generator && generator->execute_data && *count < SONDE_DELEGATION_MAX; generator = generator->node.parent) {
		hash = sonde_callers_add(hash, (uintptr_t) generator->execute_data->opline);
		++*count;
	}
	return hash;
}

/* A built-in's opline is garbage, which below the top only makes one stack look like several. */
static zend_never_inline sonde_fingerprint with_checks(sonde_walker *walker, uint64_t hash)
{
	int saved = errno;

	sonde_walk(walker, true);
	for (uint32_t i = 1; i < walker->count; i++) {
		hash = sonde_callers_add(hash, (uintptr_t) walker->links[i].opline);
	}
	errno = saved;
	return (sonde_fingerprint){hash, walker->peeker.effort};
}

sonde_fingerprint sonde_callers_fingerprint(sonde_walker *walker)
{
	const zend_execute_data *frame = EG(current_execute_data);
	uint32_t left = SONDE_FINGERPRINT_DEPTH, delegates = 0;
	uint64_t hash = 0;

#pragma GCC unroll 4
	for (; frame && left; left--, frame = frame->prev_execute_data) {
		const zend_function *function = frame->func;
		if (UNEXPECTED(!function)) {
			hash = add_delegates(hash, frame, &delegates);
			continue;
		}
		hash =
			sonde_callers_add(hash, ZEND_USER_CODE(function->type) ? (uintptr_t) frame->opline : (uintptr_t) function);
		if (UNEXPECTED(sonde_link_may_be_stale(frame))) {
			return with_checks(walker, hash);
		}
	}
	return (sonde_fingerprint){hash, (int64_t) (SONDE_FINGERPRINT_DEPTH - left + delegates) * SONDE_FINGERPRINT_EFFORT};
}
