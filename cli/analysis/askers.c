#include "analysis/askers.h"

#include "analysis/categories.h"
#include "analysis/own_code.h"
#include "store/site.h"

/* A line through which more operations pass than this only passes them on. */
#define OWN_OPERATIONS_MAX 2

typedef struct {
	frame_id frame; /* of `at` */
	operation_id operation;
	stack_id stack;
	stack_id at; /* the part of the stack from the root to the frame in question */
} path;

static int by_frame_and_operation(const void *left, const void *right)
{
	const path *a = left, *b = right;
	return COMPARE(MAP_KEY(a->frame, a->operation), MAP_KEY(b->frame, b->operation));
}

/* Where the sorted paths of one frame end. `mixed` says whether they have too many operations to be that frame's. */
static path *end_of_frame(path *first, const path *end, bool *mixed)
{
	size_t distinct = 1;
	path *at = first + 1;
	for (; at < end && at->frame == first->frame; at++) {
		distinct += at->operation != at[-1].operation;
	}
	*mixed = distinct > OWN_OPERATIONS_MAX;
	return at;
}

/* Moves paths that end alike towards their roots, as long as their callers tell their operations apart. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a stack */
static void climb(const profile *p, path *first, path *end)
{
	qsort(first, (size_t) (end - first), sizeof(*first), by_frame_and_operation);
	for (path *next; first < end; first = next) {
		bool mixed, several_callers = false;
		next = end_of_frame(first, end, &mixed);
		for (const path *each = first; mixed && each < next; each++) {
			several_callers |= each->at != first->at;
		}
		for (path *each = first; several_callers && each < next; each++) {
			each->at = profile_stack_parent(p, each->at);
			each->frame = p->stacks.items[each->at].frame;
		}
		if (several_callers) {
			climb(p, first, next);
		}
	}
}

map askers_find(const profile *p, const operations *of)
{
	ARRAY(path) paths = {0};
	map seen = {0}, askers = {0};
	own_code own = {.p = p};
	ARRAY_EACH (each, of->calls) {
		stack_id stack = each->key.stack;
		operation_id operation = operations_of_cell(of, each);
		if (!(*map_at(&seen, MAP_KEY(stack, operation)))++) {
			ARRAY_PUSH(paths, (path){p->stacks.items[stack].frame, operation, stack, stack});
		}
	}
	path *end = paths.count ? paths.items + paths.count : NULL;
	if (end) {
		climb(p, paths.items, end);
	}
	category_position *positions = end ? categories_locate(p) : NULL;
	ARRAY_EACH (each, paths) {
		each->at = categories_outside_client(positions, each->at ? each->at : each->stack);
		each->frame = own_code_line(&own, each->at);
	}
	free(positions);
	/* A script that only starts a framework, such as index.php, does not ask for what the framework does. */
	ARRAY_SORT(paths, by_frame_and_operation);
	for (path *first = paths.items, *next; first != end; first = next) {
		bool mixed;
		next = end_of_frame(first, end, &mixed);
		bool asks = first->frame && !(mixed && site_function(p, first->frame)->kind == SONDE_FUNCTION_FILE);
		for (const path *each = first; each < next; each++) {
			*map_at(&askers, each->stack) = asks ? each->frame : site_of(p, each->at);
		}
	}
	ARRAY_FREE(paths);
	map_free(&seen);
	own_code_free(&own);
	return askers;
}
