#include "callers.h"

/* One placeholder stands for all generators that wait in `yield from`. It names the outermost, and each names the one
 * that it waits for. */
static zend_never_inline uint64_t add_delegates(uint64_t hash, const zend_execute_data *placeholder, uint32_t *left)
{
	const zend_generator *generator =
		Z_TYPE(placeholder->This) == IS_OBJECT ? (const zend_generator *) Z_OBJ(placeholder->This) : NULL;

	for (; generator && generator->execute_data && *left > 1; generator = generator->node.parent, --*left) {
		hash = sonde_callers_add(hash, (uintptr_t) generator->execute_data->opline);
	}
	return hash;
}

uint64_t sonde_callers_fingerprint(uint32_t *frames)
{
	const zend_execute_data *frame = EG(current_execute_data);
	uint32_t left = SONDE_FINGERPRINT_DEPTH;
	uint64_t hash = 0;

	for (; frame && left; left--, frame = sonde_caller_of(frame)) {
		if (UNEXPECTED(!frame->func)) {
			*frames = left;
			hash = add_delegates(hash, frame, frames);
			left = *frames;
			continue;
		}
		/* A built-in's opline is garbage. */
		bool is_user = ZEND_USER_CODE(frame->func->type);
		hash = sonde_callers_add(hash, is_user ? (uintptr_t) frame->opline : (uintptr_t) frame->func);
	}
	*frames = SONDE_FINGERPRINT_DEPTH - left;
	return hash;
}
