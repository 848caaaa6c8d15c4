/* The one stack walker. It runs in signal handlers, in hooks and on the sampler thread, so it never allocates, locks,
 * writes to the engine or faults. sonde_walk() follows the chain of frames; names.h then says what they are. */
#ifndef SONDE_WALK_H
#define SONDE_WALK_H

#include "peek.h"

/* How many frames a note can add on top of a walk. */
#define SONDE_NOTE_DEPTH 6
#define SONDE_DELEGATION_MAX 128

typedef enum {
	SONDE_FRAMELESS_UNKNOWN, /* look at the frame */
	SONDE_FRAMELESS_RUNNING,
	SONDE_FRAMELESS_NOT_RUNNING,
} sonde_frameless_state;

typedef enum {
	SONDE_FRAME_LIVE,
	SONDE_FRAME_RETURNED, /* since a note, which puts it back */
	SONDE_FRAME_GUESSED, /* likewise, but it is not known which of its caller's calls it was */
} sonde_frame_standing;

/* One of the engine's frames, or a marker if `function` is NULL. */
typedef struct {
	const zend_execute_data *frame;
	const zend_function *function;
	const zend_op *opline; /* may be stale or garbage */
	bool proven; /* the frame is executing, so it and its function may be read with plain loads */
	uint8_t marker;
	uint8_t frameless;
	uint8_t standing;
} sonde_link;

typedef struct {
	sonde_peeker peeker;
	uint32_t max_depth;
	uint32_t count;
	sonde_link *links; /* leaf first; room for max_depth + SONDE_NOTE_DEPTH */
	sonde_marker activity; /* above the leaf */
	bool doubtful;
	bool without_arguments; /* set by the owner: hooks and patterns are left unnamed */
	zval noted_operand; /* the first, of a call that is SONDE_FRAMELESS_RUNNING */

	/* Where the root end began in the last very deep stack. */
	struct {
		const zend_execute_data *frame;
		const zend_execute_data *root;
		const void *fiber;
		uint32_t generation;
		uint32_t uses;
	} anchor;

	/* Frames lie close together, so checked reads fetch them a page at a time. */
	uintptr_t window_start, window_end;
	_Alignas(zend_execute_data) char window[4096 + sizeof(zend_execute_data)];
	const zend_execute_data *delegates[SONDE_DELEGATION_MAX];
} sonde_walker;

/* Off the PHP thread nothing is proven, and the caller must make sure afterwards that the thread stood still. */
void sonde_walk(sonde_walker *walker, bool on_php_thread);
/* PHP thread. The stack of a fiber that is not running, from its top frame. */
void sonde_walk_suspended(sonde_walker *walker, const zend_execute_data *top);

#endif
