#include "store/outline.h"

/* As in the profile's trie, only the children after the first take a place in the map. */
static uint32_t child_of(outline *tree, map *siblings, uint32_t parent, uint32_t key)
{
	uint32_t first = tree->nodes.items[parent].first_child, added = (uint32_t) tree->nodes.count;
	outline_node node = {.key = key, .parent = parent};
	if (!first) {
		tree->nodes.items[parent].first_child = added;
	} else if (tree->nodes.items[first].key == key) {
		return first;
	} else {
		uint64_t *sibling = map_at(siblings, MAP_KEY(parent, key));
		if (*sibling) {
			return (uint32_t) *sibling;
		}
		*sibling = added;
		node.next_sibling = tree->nodes.items[first].next_sibling;
		tree->nodes.items[first].next_sibling = added;
	}
	ARRAY_PUSH(tree->nodes, node);
	return added;
}

outline outline_build(const profile *p, const model *totals, profile_type type, const uint32_t *keys)
{
	/* First whether each stack is needed, then its node. */
	uint32_t *nodes = memory_alloc(p->stacks.count, sizeof(*nodes));
	for (stack_id stack = (stack_id) p->stacks.count - 1; stack; stack--) {
		if (nodes[stack] || model_self(totals, type, stack)) {
			nodes[stack] = nodes[profile_stack_parent(p, stack)] = true;
		}
	}
	nodes[0] = 0;

	outline tree = {0};
	ARRAY_PUSH(tree.nodes, (outline_node){0});
	map siblings = {0};
	for (stack_id stack = 1; stack < p->stacks.count; stack++) {
		if (nodes[stack]) {
			function_id function = profile_stack_leaf(p, stack)->function;
			uint32_t parent = nodes[profile_stack_parent(p, stack)];
			nodes[stack] = child_of(&tree, &siblings, parent, keys ? keys[function] : function);
			tree.nodes.items[nodes[stack]].self += model_self(totals, type, stack);
		}
	}
	map_free(&siblings);
	free(nodes);
	return tree;
}

bool outline_next(const outline *tree, outline_walk *at)
{
	const outline_node *nodes = tree->nodes.items;
	if (nodes[at->node].first_child) {
		*at = (outline_walk){nodes[at->node].first_child, at->depth + 1};
		return true;
	}
	while (at->node && !nodes[at->node].next_sibling) {
		*at = (outline_walk){nodes[at->node].parent, at->depth - 1};
	}
	at->node = nodes[at->node].next_sibling;
	return at->node != 0;
}

void outline_free(outline *tree)
{
	ARRAY_FREE(tree->nodes);
}
