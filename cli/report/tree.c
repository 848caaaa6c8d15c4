#include "report/tree.h"

/* A chain goes on while a callee has this much of the value that entered it. */
#define CHAIN_SHARE 0.8
#define LEAST_SHARE 0.005

/* Stacks that differ only in their lines are one node. */
typedef struct {
	function_id function;
	uint32_t child, sibling;
	int64_t self, total;
} node;

typedef struct {
	uint32_t node, depth;
	int64_t total;
	bool youngest;
} branch;

typedef ARRAY(node) nodes;
typedef ARRAY(branch) branches;

static nodes merge_lines(const costs *of)
{
	nodes merged = {0};
	map known = {0};
	uint32_t *node_of = memory_alloc(of->count, sizeof(*node_of));
	ARRAY_PUSH(merged, (node){.total = of->total[0]});
	for (stack_id stack = 1; stack < of->count; stack++) {
		if (!of->total[stack]) {
			continue;
		}
		uint32_t parent = node_of[profile_stack_parent(of->p, stack)];
		function_id function = costs_function(of, stack);
		uint64_t *id = map_at(&known, MAP_KEY(parent, function));
		if (!*id) {
			node added = {.function = function, .sibling = merged.items[parent].child};
			*id = merged.items[parent].child = (uint32_t) merged.count;
			ARRAY_PUSH(merged, added);
		}
		node_of[stack] = (uint32_t) *id;
		merged.items[*id].self += of->self[stack];
		merged.items[*id].total += of->total[stack];
	}
	free(node_of);
	map_free(&known);
	return merged;
}

static int smallest_first(const void *left, const void *right)
{
	const branch *a = left, *b = right;
	return a->total != b->total ? COMPARE(a->total, b->total) : COMPARE(b->node, a->node);
}

/* Queues the node's children of at least `least`, except one of at least `dominant`, which it returns. */
static uint32_t queue_children(
	const nodes *all, uint32_t parent, uint32_t depth, int64_t least, double dominant, branches *pending)
{
	uint32_t heir = 0;
	for (uint32_t child = all->items[parent].child; child; child = all->items[child].sibling) {
		int64_t total = all->items[child].total;
		if ((double) total >= dominant) {
			heir = child;
		} else if (total >= least) {
			ARRAY_PUSH(*pending, (branch){.node = child, .depth = depth, .total = total});
		}
	}
	return heir;
}

static void order_siblings(branches *pending, size_t from)
{
	if (pending->count > from) {
		qsort(pending->items + from, pending->count - from, sizeof(branch), smallest_first);
		pending->items[from].youngest = true;
	}
}

static void prune(tree *into, const nodes *all)
{
	branches pending = {0};
	into->rows.count = 0;
	queue_children(all, 0, 0, into->least, 2 * (double) all->items[0].total, &pending);
	order_siblings(&pending, 0);
	while (pending.count) {
		branch head = pending.items[--pending.count];
		size_t from = pending.count;
		tree_row row = {.first = all->items[head.node].function,
			.depth = head.depth,
			.total = head.total,
			.youngest = head.youngest};
		for (uint32_t link = head.node; link;) {
			row.last = all->items[link].function;
			row.self += all->items[link].self;
			row.length++;
			link = queue_children(all, link, head.depth + 1, into->least, CHAIN_SHARE * (double) head.total, &pending);
		}
		order_siblings(&pending, from);
		ARRAY_PUSH(into->rows, row);
	}
	ARRAY_FREE(pending);
}

tree tree_new(const costs *of, size_t rows_max)
{
	nodes all = merge_lines(of);
	tree pruned = {.least = (int64_t) (LEAST_SHARE * (double) of->total[0])};
	for (prune(&pruned, &all); pruned.rows.count > rows_max; prune(&pruned, &all)) {
		pruned.least += pruned.least / 16 + 1;
	}
	ARRAY_FREE(all);
	return pruned;
}

void tree_free(tree *of)
{
	ARRAY_FREE(of->rows);
}
