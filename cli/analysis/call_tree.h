/* The call tree of one measure. Nodes are in depth-first order, so a subtree is one run, and node 0 is the root. */
#ifndef SONDE_ANALYSIS_CALL_TREE_H
#define SONDE_ANALYSIS_CALL_TREE_H

#include "store/cells.h"

typedef struct {
	stack_id stack; /* the first of those that it stands for */
	frame_id frame; /* that stack's leaf */
	uint32_t parent, end; /* `end` follows its last descendant */
	int64_t self, total;
} call_node;

typedef struct {
	profile *p;
	call_node *items;
	size_t count;
	uint32_t *nodes; /* by stack id; 0 for one that was left out */
} call_tree;

typedef enum {
	CALLS_BY_LINE, /* a node for each stack */
	CALLS_WITHOUT_OPERATIONS, /* the same, but an operation's leaf counts as the function above it */
	CALLS_BY_FUNCTION, /* stacks that differ only in their lines are one node */
	CALLS_FOLDED, /* and so is a function that calls itself, but not a step that repeats, as in $map[][] */
	CALLS_FOLDED_WITHOUT_OPERATIONS,
} call_merging;

/* Leaves out the branches without a value. */
call_tree call_tree_new(profile *p, const cells *values, measure what, call_merging merging);
/* Functions with the same key count as one. `keys` is by function id. */
call_tree call_tree_by_key(profile *p, const cells *values, measure what, const uint32_t *keys);
void call_tree_free(call_tree *of);

/* The depth of `node`, given that of the node before it. The root's children have depth 1. */
uint32_t call_tree_depth(const call_tree *of, uint32_t node, uint32_t previous_depth);

static inline function_id call_tree_function(const call_tree *of, uint32_t node)
{
	return profile_frame_at(of->p, of->items[node].frame)->function;
}

#endif
