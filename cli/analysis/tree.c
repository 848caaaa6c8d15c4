#include "analysis/tree.h"

#include <math.h>

/* A chain goes on while a callee has this much of the value that entered it. */
#define CHAIN_SHARE 0.8
#define LEAST_SHARE 0.005
/* Small callees get a row together if they are most of their caller, and this much of everything. */
#define CROWD_SHARE 0.1

/* Stacks that differ only in their lines are one node. */
typedef struct {
	function_id function;
	uint32_t child, sibling;
	int64_t self, total;
} node;

typedef struct {
	uint32_t node, depth, crowd;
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
		if (merged.items[parent].function == function) {
			node_of[stack] = parent;
			merged.items[parent].self += of->self[stack];
			continue;
		}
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

/* The callees of one row, while its chain is followed. */
typedef struct {
	const nodes *all;
	branches *pending;
	size_t from; /* in `pending` */
	uint32_t depth;
	int64_t least;
	branch crowd;
} brood;

static void add_callee(brood *to, uint32_t id)
{
	const node *callee = &to->all->items[id];
	if (callee->total < to->least) {
		to->crowd.crowd++;
		to->crowd.total += callee->total;
		return;
	}
	/* Several links of a chain may end in the same leaf, such as [gc]. */
	for (size_t i = to->from; !callee->child && i < to->pending->count; i++) {
		const node *twin = &to->all->items[to->pending->items[i].node];
		if (twin->function == callee->function && !twin->child) {
			to->pending->items[i].total += callee->total;
			return;
		}
	}
	ARRAY_PUSH(*to->pending, (branch){.node = id, .depth = to->depth, .total = callee->total});
}

/* Adds the node's children, except one of at least `dominant`, which it returns. */
static uint32_t add_callees(brood *to, uint32_t parent, double dominant)
{
	uint32_t heir = 0;
	for (uint32_t child = to->all->items[parent].child; child; child = to->all->items[child].sibling) {
		if ((double) to->all->items[child].total >= dominant) {
			heir = child;
		} else {
			add_callee(to, child);
		}
	}
	return heir;
}

static void close_brood(brood *of, int64_t callers_total)
{
	branches *pending = of->pending;
	if (2 * of->crowd.total > callers_total &&
		(double) of->crowd.total > CROWD_SHARE * (double) of->all->items[0].total) {
		of->crowd.depth = of->depth;
		ARRAY_PUSH(*pending, of->crowd);
	}
	if (pending->count > of->from) {
		qsort(pending->items + of->from, pending->count - of->from, sizeof(branch), smallest_first);
		pending->items[of->from].youngest = true;
	}
}

static void prune(tree *into, const nodes *all)
{
	branches pending = {0};
	brood roots = {.all = all, .pending = &pending, .least = into->least};
	add_callees(&roots, 0, INFINITY);
	close_brood(&roots, all->items[0].total);
	into->rows.count = 0;
	while (pending.count) {
		branch head = pending.items[--pending.count];
		const node *first = &all->items[head.node];
		brood callees = {
			.all = all, .pending = &pending, .from = pending.count, .depth = head.depth + 1, .least = into->least};
		tree_row row = {
			.first = first->function,
			.depth = head.depth,
			.crowd = head.crowd,
			.self = head.crowd ? 0 : head.total - first->total, /* of its twins */
			.total = head.total,
			.youngest = head.youngest,
		};
		for (uint32_t link = head.node; link; link = add_callees(&callees, link, CHAIN_SHARE * (double) head.total)) {
			row.last = all->items[link].function;
			row.self += all->items[link].self;
			row.length++;
		}
		close_brood(&callees, head.total);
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
