#include "note.h"
#include "names.h"

void sonde_note_take(sonde_peeker *peeker, const zend_execute_data *top, sonde_note *note)
{
	*note = (sonde_note){.top = top};
	if (sonde_peek_is_free(peeker, top, sizeof(*top))) {
		note->function = SONDE_RACY(top->func);
		note->opline = SONDE_RACY(top->opline);
		note->caller = SONDE_RACY(top->prev_execute_data);
	}
	note->activity = sonde_vm_activity(peeker->vm, top);
}

bool sonde_note_take_copy(sonde_peeker *peeker, const sonde_note *note, sonde_note_copy *copy)
{
	const zend_execute_data *frame = note->top;
	zend_execute_data view;

	memset(copy, 0, sizeof(*copy));
	/* A placeholder ends the copy, since only a walk can expand it. */
	while (frame && copy->count < SONDE_NOTE_DEPTH && sonde_peek(peeker, &view, frame, sizeof(view)) && view.func) {
		sonde_link *link = &copy->links[copy->count++];
		link->frame = frame;
		link->function = view.func;
		link->opline = view.opline;
		link->frameless = SONDE_FRAMELESS_NOT_RUNNING;
		link->standing = SONDE_FRAME_RETURNED;
		frame = view.prev_execute_data;
	}
	copy->complete = !frame;
	if (copy->count > 0 && sonde_names_in_frameless_call(peeker, note->top, copy->links[0].opline, &copy->operand)) {
		copy->links[0].frameless = SONDE_FRAMELESS_RUNNING;
	}
	atomic_thread_fence(memory_order_acquire);
	if (copy->count == 0 || sonde_vm_top(peeker->vm) != note->top) {
		return false;
	}
	/* The one frame that can be entered meanwhile may have been built at the same address, and copied half built. */
	atomic_thread_fence(memory_order_acquire);
	return sonde_peek(peeker, &view, note->top, sizeof(view)) && view.func == copy->links[0].function &&
		view.prev_execute_data == (copy->count > 1 ? copy->links[1].frame : frame);
}

/* Replaces the `dropped` frames at the leaf end. */
static void splice(sonde_walker *walker, uint32_t dropped, const sonde_link *added, uint32_t count)
{
	memmove(walker->links + count, walker->links + dropped, (walker->count - dropped) * sizeof(sonde_link));
	for (uint32_t i = 0; i < count; i++) {
		walker->links[i] = added[i];
	}
	walker->count += count - dropped;
}

/* Only built-ins and one user function can have been entered since the note, so it lies near the leaf. */
static uint32_t find(const sonde_walker *walker, const zend_execute_data *frame)
{
	for (uint32_t i = 0; i < SONDE_MIN(walker->count, SONDE_NOTE_DEPTH); i++) {
		if (walker->links[i].frame == frame) {
			return i;
		}
	}
	return UINT32_MAX;
}

static bool shares_the_rest(const sonde_walker *walker, uint32_t live, const sonde_note_copy *copy, uint32_t copied)
{
	for (uint32_t depth = 0; copied + depth < copy->count; depth++) {
		if (live + depth >= walker->count) {
			return false;
		}
		const sonde_link *a = &walker->links[live + depth], *b = &copy->links[copied + depth];
		/* A caller that has moved on has made a new call, at the old one's address. */
		if (a->frame != b->frame || a->function != b->function || (depth > 0 && a->opline != b->opline)) {
			return false;
		}
	}
	return true;
}

static bool restore_copy(sonde_walker *walker, const sonde_note_copy *copy)
{
	walker->noted_operand = copy->operand;
	for (uint32_t copied = 0; copied < copy->count; copied++) {
		uint32_t live = find(walker, copy->links[copied].frame);
		if (live != UINT32_MAX && shares_the_rest(walker, live, copy, copied)) {
			bool proven = walker->links[live].proven;
			splice(walker, live + 1, copy->links, copied + 1);
			walker->links[copied].standing = SONDE_FRAME_LIVE;
			walker->links[copied].proven = proven;
			return true;
		}
	}
	if (copy->complete) {
		splice(walker, walker->count, copy->links, copy->count);
	}
	return copy->complete;
}

/* A built-in too short to be copied still lies just above the VM stack's top, if the opcode before was its call. Only
 * checked reads touch it: the handler may have been called out of turn, with that frame long dead. */
static bool restore_popped(sonde_walker *walker, const zend_execute_data *noted)
{
	sonde_peeker *peeker = &walker->peeker;
	sonde_link caller = walker->links[0];
	zend_execute_data popped;
	zend_op call;
	uint8_t type;

	if ((const zval *) noted != SONDE_LOAD(peeker->vm->executor)->vm_stack_top || !caller.opline) {
		return false;
	}
	sonde_peek_later(peeker, &call, --caller.opline, sizeof(call));
	if (!sonde_peek(peeker, &popped, noted, sizeof(popped)) || popped.prev_execute_data != caller.frame ||
		(call.opcode != ZEND_DO_ICALL && call.opcode != ZEND_DO_FCALL && call.opcode != ZEND_DO_FCALL_BY_NAME) ||
		!sonde_peek(peeker, &type, popped.func, sizeof(type)) || type != ZEND_INTERNAL_FUNCTION) {
		return false;
	}
	sonde_link restored[] = {
		{.frame = noted, .function = popped.func, .opline = caller.opline, .standing = SONDE_FRAME_RETURNED}, caller};
	splice(walker, 1, restored, 2);
	return true;
}

static struct sonde_known_call *call_slot(
	sonde_known_calls *known, const zend_function *caller, const zend_function *callee)
{
	return &known->calls[sonde_mix((uintptr_t) caller, (uintptr_t) callee) % SONDE_KNOWN_CALLS];
}

static void learn_calls(sonde_known_calls *known, const sonde_walker *walker)
{
	for (uint32_t i = 1; i < SONDE_MIN(walker->count, SONDE_NOTE_DEPTH); i++) {
		const sonde_link *caller = &walker->links[i], *callee = caller - 1;
		*call_slot(known, caller->function, callee->function) =
			(struct sonde_known_call){caller->function, callee->function, caller->opline};
	}
}

/* A function too short to be copied has often given its place to the next one that its caller calls. */
static bool restore_noted_frame(sonde_walker *walker, sonde_known_calls *known, const sonde_note *note)
{
	uint32_t live = note->function && note->caller ? find(walker, note->caller) : UINT32_MAX;
	if (live == UINT32_MAX) {
		return false;
	}
	sonde_link *caller = &walker->links[live];
	const struct sonde_known_call *call = call_slot(known, caller->function, note->function);
	if (call->caller != caller->function || call->callee != note->function) {
		return false;
	}
	sonde_link leaf = {.frame = note->top,
		.function = note->function,
		.opline = note->opline,
		.frameless = SONDE_FRAMELESS_NOT_RUNNING,
		.standing = SONDE_FRAME_GUESSED};
	caller->opline = call->opline;
	splice(walker, live, &leaf, 1);
	return true;
}

void sonde_note_restore(
	sonde_walker *walker, sonde_known_calls *known, const sonde_note *note, const sonde_note_copy *copy)
{
	walker->activity = note->activity;
	learn_calls(known, walker);
	if (copy && restore_copy(walker, copy)) {
		learn_calls(known, walker);
		return;
	}
	uint32_t live = find(walker, note->top);
	if (live == UINT32_MAX) {
		if (walker->count > 0 && !restore_popped(walker, note->top)) {
			restore_noted_frame(walker, known, note);
		}
	} else if (walker->links[live].function == note->function || !restore_noted_frame(walker, known, note)) {
		splice(walker, live, NULL, 0);
	}
}
