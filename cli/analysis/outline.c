#include "analysis/outline.h"

#include "analysis/own_code.h"

/* A chain goes on while a callee has this much of the value that entered it. */
#define CHAIN_SHARE 0.8
#define LEAST_SHARE 0.005
/* Small callees get a row together if they are most of their caller, and this much of everything. */
#define CROWD_SHARE 0.1

typedef struct {
	uint32_t node, depth, crowd;
	stack_id stack; /* the earlier one wins a tie */
	int64_t total;
	bool youngest;
} branch;

typedef ARRAY(branch) branches;

static int smallest_first(const void *left, const void *right)
{
	const branch *a = left, *b = right;
	return a->total != b->total ? COMPARE(a->total, b->total) : COMPARE(b->stack, a->stack);
}

/* The callees of one row, while its chain is followed. */
typedef struct {
	const call_tree *all;
	branches *pending;
	size_t from; /* in `pending` */
	uint32_t depth;
	int64_t least;
	branch crowd;
} callee_list;

static void add_callee(callee_list *to, uint32_t id)
{
	const call_node *callee = &to->all->items[id];
	if (callee->total < to->least) {
		to->crowd.crowd++;
		to->crowd.total += callee->total;
		return;
	}
	/* Several links of a chain may end in the same leaf, such as [gc]. */
	for (size_t i = to->from; callee->end == id + 1 && i < to->pending->count; i++) {
		uint32_t twin = to->pending->items[i].node;
		if (call_tree_function(to->all, twin) == call_tree_function(to->all, id) &&
			to->all->items[twin].end == twin + 1) {
			to->pending->items[i].total += callee->total;
			return;
		}
	}
	ARRAY_PUSH(*to->pending, (branch){.node = id, .depth = to->depth, .stack = callee->stack, .total = callee->total});
}

/* The child with at least `dominant`, or 0. */
static uint32_t next_link(const call_tree *all, uint32_t parent, double dominant)
{
	for (uint32_t child = parent + 1; child < all->items[parent].end; child = all->items[child].end) {
		if ((double) all->items[child].total >= dominant) {
			return child;
		}
	}
	return 0;
}

static void add_callees(callee_list *to, uint32_t parent, uint32_t except)
{
	for (uint32_t child = parent + 1; child < to->all->items[parent].end; child = to->all->items[child].end) {
		if (child != except) {
			add_callee(to, child);
		}
	}
}

/* A row shows only the ends of its chain. Where the last of the user's own functions would be lost between them, that
 * function begins the next row. Returns it, or 0. */
static uint32_t find_break(const call_tree *all, own_code *own, uint32_t head, double dominant)
{
	uint32_t last = head, last_own = head;
	for (uint32_t link = head; link; link = next_link(all, link, dominant)) {
		last = link;
		last_own = own_code_has(own, all->items[link].frame) ? link : last_own;
	}
	return last_own == head || last_own == last ? 0 : last_own;
}

static void close_callee_list(callee_list *of, int64_t callers_total)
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

static void prune(outline *into, const call_tree *all, own_code *own)
{
	branches pending = {0};
	callee_list roots = {.all = all, .pending = &pending, .least = into->least};
	add_callees(&roots, 0, 0);
	close_callee_list(&roots, all->items[0].total);
	into->rows.count = 0;
	while (pending.count) {
		branch head = pending.items[--pending.count];
		const call_node *first = &all->items[head.node];
		callee_list callees = {
			.all = all, .pending = &pending, .from = pending.count, .depth = head.depth + 1, .least = into->least};
		outline_row row = {
			.first = call_tree_function(all, head.node),
			.depth = head.depth,
			.crowd = head.crowd,
			.self = head.crowd ? 0 : head.total - first->total, /* of its twins */
			.total = head.total,
			.youngest = head.youngest,
		};
		double dominant = CHAIN_SHARE * (double) head.total;
		uint32_t cut = find_break(all, own, head.node, dominant);
		for (uint32_t link = head.node, next; link; link = next) {
			next = next_link(all, link, dominant);
			next = next == cut ? 0 : next;
			add_callees(&callees, link, next);
			row.last = call_tree_function(all, link);
			row.stack = all->items[link].stack;
			row.self += all->items[link].self;
			row.length++;
		}
		close_callee_list(&callees, head.total);
		ARRAY_PUSH(into->rows, row);
	}
	ARRAY_FREE(pending);
}

outline outline_new(const analysis *of, size_t rows_max, bool with_operations)
{
	call_tree all = call_tree_new(of->p, &of->data->stacks, types[of->type].measure,
		with_operations ? CALLS_FOLDED : CALLS_FOLDED_WITHOUT_OPERATIONS);
	outline pruned = {.least = (int64_t) (LEAST_SHARE * (double) of->total)};
	own_code own = {.p = of->p};
	for (prune(&pruned, &all, &own); pruned.rows.count > rows_max; prune(&pruned, &all, &own)) {
		pruned.least += pruned.least / 16 + 1;
	}
	own_code_free(&own);
	call_tree_free(&all);
	return pruned;
}

void outline_free(outline *of)
{
	ARRAY_FREE(of->rows);
}
