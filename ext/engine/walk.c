#include "walk.h"

#include "zend_generators.h"

/* Past this many frames beyond max_depth, the walk tries to jump to the root end. */
#define SKIP_BEFORE_JUMP 1024
/* After a jump nothing is proven, and checked reads of the root end cost as much as walking this many proven frames. */
#define PROVEN_WORTH_A_JUMP 16384
#define ANCHOR_USES 32
#define STEPS_MAX (1 << 22)
#define STEP_EFFORT 4
/* A frame that is kept is then named, sent, and read by the writer. */
#define KEPT_FRAME_EFFORT 32

/* A stack over max_depth keeps its leaf end, a marker, and the last frames seen, which go round in the rest. */
typedef struct {
	sonde_link *links;
	uint32_t next;
	uint32_t root_part;
	uint32_t end;
	uint32_t seen;
} collector;

static inline void collect(collector *into, sonde_link link)
{
	if (UNEXPECTED(into->next == into->end)) {
		into->next = into->root_part;
	}
	into->links[into->next++] = link;
	into->seen++;
}

static void reverse(sonde_link *first, sonde_link *end)
{
	while (first < --end) {
		sonde_link kept = *first;
		*first++ = *end;
		*end = kept;
	}
}

static const zend_execute_data *read_frame(sonde_walker *walker, const zend_execute_data *frame)
{
	uintptr_t start = (uintptr_t) frame, end = start + sizeof(*frame);

	if (start % sizeof(void *) != 0 || end < start) {
		return NULL;
	}
	if (start < walker->window_start || end > walker->window_end) {
		walker->window_start = sonde_peek_is_free(&walker->peeker, frame, sizeof(*frame)) ? start : start & ~4095UL;
		walker->window_end = end;
		if (!sonde_peek(&walker->peeker, walker->window, (void *) walker->window_start, end - walker->window_start)) {
			walker->window_end = 0;
			return NULL;
		}
	}
	return (const zend_execute_data *) (walker->window + (start - walker->window_start));
}

/* One placeholder stands for all generators that wait in `yield from`. It names the outermost, and each names the one
 * that it waits for. The engine's own function for this rewrites links, so it cannot be used here. */
static void collect_delegates(
	sonde_walker *walker, collector *into, const zend_generator *generator, const zend_execute_data *running)
{
	uint32_t count = 0;

	while (generator) {
		const zend_execute_data *frame;
		const zend_generator *inner;
		sonde_peek_later(&walker->peeker, &frame, &generator->execute_data, sizeof(void *));
		if (!sonde_peek(&walker->peeker, &inner, &generator->node.parent, sizeof(void *)) || !frame || !inner ||
			frame == running) {
			break;
		}
		if (count == SONDE_DELEGATION_MAX) {
			collect(into, (sonde_link){.marker = SONDE_TRUNCATED});
			break;
		}
		walker->delegates[count++] = frame;
		generator = inner;
	}
	while (count > 0) {
		const zend_execute_data *frame = walker->delegates[--count], *copy = read_frame(walker, frame);
		if (copy && copy->func) {
			collect(into, (sonde_link){.frame = frame, .function = copy->func, .opline = copy->opline});
		}
	}
}

/* A page's first two places do not count: Swoole makes a coroutine's bottom frame current there before it clears it. */
static bool on_vm_stack(const zend_executor_globals *executor, const zend_execute_data *frame)
{
	const zval *page = (const zval *) SONDE_RACY(executor->vm_stack), *top = SONDE_RACY(executor->vm_stack_top);

	return page && (const zval *) frame > page + ZEND_VM_STACK_HEADER_SLOTS + ZEND_CALL_FRAME_SLOT &&
		(const zval *) (frame + 1) <= top;
}

/* Most of most stacks: proven plain calls, collected in a tight loop, at most `most` and as far as there is room. The
 * last frame is left to the caller, so that its loop goes on as if it had taken every step itself. */
static zend_never_inline const zend_execute_data *collect_plain_calls(
	collector *into, const zend_execute_data *frame, uint32_t most)
{
	sonde_link *first = into->links + into->next, *link = first, *end = first + SONDE_MIN(into->end - into->next, most);

	for (; link < end && frame->prev_execute_data && frame->func && !(ZEND_CALL_INFO(frame) & ZEND_CALL_GENERATOR);
		 frame = frame->prev_execute_data) {
		*link++ = (sonde_link){.frame = frame, .function = frame->func, .opline = frame->opline, .proven = true};
	}
	into->next += link - first;
	into->seen += link - first;
	return frame;
}

/* A fiber's bottom frame has no opline and no name. A built-in's opline is whatever was there before, often none. */
static bool may_be_fiber_bottom(sonde_walker *walker, const zend_execute_data *view, bool proven)
{
	const zend_string *name;

	if (view->opline) {
		return false;
	}
	if (proven) {
		return !view->func->common.function_name;
	}
	return !sonde_peek(&walker->peeker, &name, &view->func->common.function_name, sizeof(void *)) || !name;
}

/* The top frame may be half built and its function freed, so it is never proven. Its caller is, if the top is a plain
 * call on the VM stack: the engine links such a frame before it makes it current. A generator's link and a fiber's are
 * stale for a moment, or in some versions for longer, so nothing beyond one is proven.
 * Returns false if the jump to the anchor did not lead to the root. */
static bool follow(sonde_walker *walker, collector *into, const zend_execute_data *frame, bool may_prove, bool may_jump)
{
	const zend_executor_globals *executor = SONDE_LOAD(walker->peeker.vm->executor);
	const zend_execute_data *callee = NULL, *lap = NULL;
	bool in_fiber = SONDE_RACY(executor->current_fiber_context) != SONDE_RACY(executor->main_fiber_context);
	bool proven = false, callers_proven = may_prove && on_vm_stack(executor, frame);
	uint32_t jump_at = may_jump ? into->end + SKIP_BEFORE_JUMP : STEPS_MAX, seen_at_jump = 0;

	walker->activity = sonde_vm_activity(walker->peeker.vm, frame);
	walker->window_end = 0;
	for (uint32_t step = 1; frame; step++) {
		if (proven && !in_fiber) {
			step -= into->seen;
			frame = collect_plain_calls(into, frame, jump_at - (step + into->seen));
			step += into->seen;
		}
		const zend_execute_data *view = frame;
		if (UNEXPECTED(step == jump_at)) {
			frame = may_jump ? walker->anchor.frame : NULL;
			seen_at_jump = into->seen;
			proven = callers_proven = false;
		}
		if (!proven) {
			/* Stale links can form a loop, which comes back to the frame of the last power of two (Brent). */
			if (!frame || frame == lap || !(view = read_frame(walker, frame))) {
				collect(into, (sonde_link){.marker = SONDE_TRUNCATED});
				walker->doubtful = true;
				break;
			}
			lap = (step & (step - 1)) == 0 ? frame : lap;
		}

		const zend_execute_data *caller = view->prev_execute_data;
		if (EXPECTED(view->func != NULL)) {
			collect(
				into, (sonde_link){.frame = frame, .function = view->func, .opline = view->opline, .proven = proven});
			if (UNEXPECTED(ZEND_CALL_INFO(view) & ZEND_CALL_GENERATOR) ||
				(UNEXPECTED(in_fiber) && callers_proven && may_be_fiber_bottom(walker, view, proven))) {
				callers_proven = false;
			}
		} else if (Z_TYPE(view->This) == IS_OBJECT) {
			collect_delegates(walker, into, (const zend_generator *) Z_OBJ(view->This), callee);
			callers_proven = false;
		}
		proven = callers_proven;
		callee = frame;
		frame = caller;
	}
	return !may_jump || !seen_at_jump ||
		(callee == walker->anchor.root && into->seen - seen_at_jump == into->end - into->root_part);
}

static void walk_from(sonde_walker *walker, const zend_execute_data *top, bool may_prove)
{
	sonde_link *links = walker->links;
	const collector empty = {
		.links = links, .root_part = walker->max_depth - walker->max_depth / 4, .end = walker->max_depth};
	const void *fiber = SONDE_RACY(SONDE_LOAD(walker->peeker.vm->executor)->current_fiber_context);
	uint32_t generation = SONDE_LOAD(walker->peeker.vm->generation);
	bool may_jump = walker->anchor.uses > 0 && walker->anchor.fiber == fiber && walker->anchor.generation == generation;
	collector into;

	walker->peeker.effort = 0;
	for (bool done = false; !done; may_jump = may_jump && done) {
		into = empty;
		walker->doubtful = false;
		done = follow(walker, &into, top, may_prove, may_jump);
		walker->peeker.effort += (int64_t) into.seen * STEP_EFFORT;
	}
	walker->count = SONDE_MIN(into.seen, into.end);
	walker->peeker.effort += (int64_t) walker->count * KEPT_FRAME_EFFORT;
	if (into.seen <= into.end) {
		walker->anchor.uses = 0;
		return;
	}

	reverse(links + into.root_part, links + into.next);
	reverse(links + into.next, links + into.end);
	reverse(links + into.root_part, links + into.end);
	links[into.root_part - 1] = (sonde_link){.marker = SONDE_TRUNCATED};

	if (links[into.end - 1].proven && into.seen < PROVEN_WORTH_A_JUMP) {
		walker->anchor.uses = 0;
		return;
	}
	walker->anchor.uses = may_jump ? walker->anchor.uses - 1 : ANCHOR_USES;
	walker->anchor.frame = links[into.root_part].frame;
	walker->anchor.root = links[into.end - 1].frame;
	walker->anchor.fiber = fiber;
	walker->anchor.generation = generation;
}

void sonde_walk(sonde_walker *walker, bool on_php_thread)
{
	walk_from(walker, sonde_vm_top(walker->peeker.vm), on_php_thread);
}

/* The anchor is of the running fiber's stack. */
void sonde_walk_suspended(sonde_walker *walker, const zend_execute_data *top)
{
	walker->anchor.uses = 0;
	walk_from(walker, top, false);
	walker->anchor.uses = 0;
}
