/* The call tree without lines: stacks whose functions have the same keys become one node. */
#ifndef SONDE_STORE_OUTLINE_H
#define SONDE_STORE_OUTLINE_H

#include "store/model.h"

typedef struct {
	uint32_t key;
	uint32_t parent, first_child, next_sibling; /* 0 for none; node 0 is the root */
	int64_t self;
} outline_node;

typedef struct {
	ARRAY(outline_node) nodes;
} outline;

typedef struct {
	uint32_t node;
	uint32_t depth; /* 1 for a child of the root */
} outline_walk;

/* `keys` is by function id; NULL makes each function its own key. Branches without a value are left out. */
outline outline_build(const profile *p, const model *totals, profile_type type, const uint32_t *keys);
/* Steps to the next node, callers first. The walk starts zeroed. */
bool outline_next(const outline *tree, outline_walk *at);
void outline_free(outline *tree);

#endif
