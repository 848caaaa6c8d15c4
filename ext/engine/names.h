/* Says what the frames of a walk are. Same rules as the walker: any context, no faults.
 *
 * A function is known by a key made from the hashes of its names, never by its address, which can be reused. */
#ifndef SONDE_NAMES_H
#define SONDE_NAMES_H

#include "recording/message.h"
#include "twig.h"
#include "walk.h"

#define SONDE_NAMES_BATCH (SONDE_PEEK_BATCH / 3)

typedef struct {
	uint64_t key;
	const zend_function *function; /* NULL for a marker, whose key is its sonde_marker */
	const zend_string *argument; /* see arguments.h; never proven */
	uint32_t line;
	bool proven;
} sonde_frame;

typedef struct {
	uint32_t count;
	sonde_frame *frames; /* leaf first; room for sonde_names_capacity() */
	struct {
		zend_function function;
		zend_string name;
		zend_string file;
		zend_op op;
	} copies[SONDE_NAMES_BATCH];
	_Alignas(uint64_t) char text[SONDE_STRING_MAX + 1];
	sonde_twig_template twig;
} sonde_names;

/* Any frame may add a frameless built-in. */
static inline size_t sonde_names_capacity(uint32_t max_depth)
{
	return 2 * ((size_t) max_depth + SONDE_NOTE_DEPTH) + 1;
}

/* Fills `frames`, with at least one. `live_opline` is a guess at the top frame's, or NULL. */
void sonde_names_resolve(sonde_names *names, sonde_walker *walker, const zend_op *live_opline);
/* Whether this frame is inside a frameless call at this opline, which may be garbage. If so, copies its first operand.
 */
bool sonde_names_in_frameless_call(
	sonde_peeker *peeker, const zend_execute_data *frame, const zend_op *opline, zval *operand);

#endif
