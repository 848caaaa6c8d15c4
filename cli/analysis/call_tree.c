#include "analysis/call_tree.h"

#include "store/site.h"

/* Chooses for each stack with a value the first stack that looks the same, and makes that one's parent the like of its
 * own. Both results are by stack id. As in the profile, only the children after the first take a place in a map. */
static void merge_stacks(
	const profile *p, const uint32_t *keys, call_merging merging, uint32_t *likes, uint32_t *parents)
{
	struct {
		uint32_t key;
		stack_id first_child;
	} *chosen = memory_alloc(p->stacks.count, sizeof(*chosen));
	map siblings = {0};
	for (stack_id stack = 1; stack < p->stacks.count; stack++) {
		if (!likes[stack]) {
			continue;
		}
		function_id function = profile_stack_leaf(p, stack)->function;
		uint32_t key = chosen[stack].key = keys ? keys[function] : function;
		stack_id parent = parents[stack] = likes[profile_stack_parent(p, stack)], *first = &chosen[parent].first_child;
		if ((merging >= CALLS_FOLDED && parent && chosen[parent].key == key &&
				profile_function_at(p, function)->kind != SONDE_FUNCTION_STEP) ||
			(merging == CALLS_FOLDED_WITHOUT_OPERATIONS && site_without_operation(p, stack) != stack)) {
			likes[stack] = parent;
		} else if (!*first || chosen[*first].key == key) {
			likes[stack] = *first = *first ? *first : stack;
		} else {
			uint64_t *sibling = map_at(&siblings, MAP_KEY(parent, key));
			likes[stack] = (stack_id) (*sibling = *sibling ? *sibling : stack);
		}
	}
	map_free(&siblings);
	free(chosen);
}

/* `places` has each chosen stack's number of nodes, itself included, and gets its node instead. A first child follows
 * its parent, and the later ones fill the parent's run from its end. */
static void lay_out(call_tree *tree, const uint32_t *parents, uint32_t *places)
{
	const profile *p = tree->p;
	uint32_t *free_ends = memory_alloc(p->stacks.count, sizeof(*free_ends));
	tree->count = places[0];
	tree->items = memory_alloc(tree->count, sizeof(*tree->items));
	tree->items[0].end = places[0];
	places[0] = 0;
	for (stack_id stack = 1; stack < p->stacks.count; stack++) {
		uint32_t size = places[stack], parent = places[parents[stack]], *free_end = &free_ends[parents[stack]];
		if (size) {
			uint32_t node = places[stack] = *free_end ? *free_end - size : parent + 1;
			*free_end = *free_end ? node : tree->items[parent].end;
			tree->items[node] = (call_node){stack, p->stacks.items[stack].frame, parent, node + size, 0, 0};
		}
	}
	free(free_ends);
}

static call_tree build(profile *p, const cells *values, measure what, call_merging merging, const uint32_t *keys)
{
	size_t count = p->stacks.count;
	uint32_t *likes = memory_alloc(count, sizeof(*likes)), *parents = memory_alloc(count, sizeof(*parents));
	ARRAY_EACH (each, *values) {
		likes[each->key.stack] |= measure_of(what, each->key.kind, each->values) != 0;
	}
	for (stack_id stack = (stack_id) count - 1; stack; stack--) {
		parents[stack] = profile_stack_parent(p, stack);
		likes[parents[stack]] |= likes[stack];
		likes[stack] = likes[stack] ? stack : 0;
	}
	likes[0] = 0;
	if (merging == CALLS_WITHOUT_OPERATIONS) {
		for (stack_id stack = 1; p->operations.entries.count > 1 && stack < count; stack++) {
			likes[stack] = likes[stack] ? site_without_operation(p, stack) : 0;
		}
	} else if (merging != CALLS_BY_LINE) {
		merge_stacks(p, keys, merging, likes, parents);
	}
	uint32_t *places = memory_alloc(count, sizeof(*places));
	for (stack_id stack = (stack_id) count - 1; stack; stack--) {
		places[parents[stack]] += likes[stack] == stack ? ++places[stack] : 0;
	}
	places[0]++;

	call_tree tree = {.p = p, .nodes = likes};
	lay_out(&tree, parents, places);
	for (stack_id stack = 1; stack < count; stack++) {
		likes[stack] = places[likes[stack]];
	}
	ARRAY_EACH (each, *values) {
		tree.items[likes[each->key.stack]].self += measure_of(what, each->key.kind, each->values);
	}
	for (call_node *node = tree.items + tree.count - 1; node > tree.items; node--) {
		tree.items[node->parent].total += node->total += node->self;
	}
	free(places);
	free(parents);
	return tree;
}

call_tree call_tree_new(profile *p, const cells *values, measure what, call_merging merging)
{
	return build(p, values, what, merging, NULL);
}

call_tree call_tree_by_key(profile *p, const cells *values, measure what, const uint32_t *keys)
{
	return build(p, values, what, CALLS_BY_FUNCTION, keys);
}

void call_tree_free(call_tree *of)
{
	free(of->items);
	free(of->nodes);
}

uint32_t call_tree_depth(const call_tree *of, uint32_t node, uint32_t previous_depth)
{
	for (uint32_t at = node - 1; at != of->items[node].parent; at = of->items[at].parent) {
		previous_depth--;
	}
	return previous_depth + 1;
}
