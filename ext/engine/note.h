/* Fine sampling: the sampler notes what a running thread is in, and the interrupt handler, at the next safepoint, puts
 * that back on top of the live stack. This holds only in the interpreter, where frames can leave before the safepoint
 * but no user frame can be entered. */
#ifndef SONDE_NOTE_H
#define SONDE_NOTE_H

#include "walk.h"

#define SONDE_KNOWN_CALLS 1024

typedef struct {
	const zend_execute_data *top;
	sonde_marker activity;
	/* The top frame as it was read before the flag was raised. It may be torn, and `function` may be NULL. */
	const zend_function *function;
	const zend_op *opline;
	const zend_execute_data *caller;
} sonde_note;

/* Calls seen in real stacks. A note's frame is believed only if it shows one of them. */
typedef struct {
	struct sonde_known_call {
		const zend_function *caller, *callee;
		const zend_op *opline;
	} calls[SONDE_KNOWN_CALLS];
} sonde_known_calls;

typedef struct {
	uint32_t count;
	bool complete; /* it reaches the root */
	sonde_link links[SONDE_NOTE_DEPTH];
	zval operand; /* the first, if the top frame is in a frameless call */
} sonde_note_copy;

/* Sampler thread, just before the flag is raised. */
void sonde_note_take(sonde_peeker *peeker, const zend_execute_data *top, sonde_note *note);
/* Sampler thread, after the flag is raised. False if the top frame changed meanwhile. */
bool sonde_note_take_copy(sonde_peeker *peeker, const sonde_note *note, sonde_note_copy *copy);
/* PHP thread, after a walk. Turns it into the stack at the time of the note. `copy` may be NULL. */
void sonde_note_restore(
	sonde_walker *walker, sonde_known_calls *known, const sonde_note *note, const sonde_note_copy *copy);

#endif
