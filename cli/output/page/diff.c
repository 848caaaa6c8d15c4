/* The page of a comparison. */
#include "output/page/html.h"

#include <math.h>

#include "output/page/tree.h"

/* Values are written as whole numbers, of which the two sides together have this many. */
#define STEPS 1e12
#define FIRST_CUT 1e-7

typedef struct {
	double before, after, variance;
	double weight; /* both sides, with all that it calls */
} cost;

/* Returns the costs by stack. */
static cost *sum_costs(const html_diff *diff)
{
	cost *costs = memory_alloc(diff->names->stacks.count, sizeof(*costs));
	for (size_t i = 0; i < diff->count; i++) {
		const html_diff_stack *stack = &diff->stacks[i];
		cost *sum = &costs[stack->stack];
		sum->before += stack->before;
		sum->after += stack->after;
		sum->variance += stack->variance;
		sum->weight += stack->before + stack->after;
	}
	for (stack_id stack = (stack_id) diff->names->stacks.count - 1; stack > 0; stack--) {
		costs[profile_stack_parent(diff->names, stack)].weight += costs[stack].weight;
	}
	return costs;
}

/* Uses the stacks that weigh more than `least`, and charges the others to their callers. */
static void cut(html_tree *tree, cost *costs, double least)
{
	html_tree_clear(tree);
	for (stack_id stack = (stack_id) tree->names->stacks.count - 1; stack > 0; stack--) {
		cost *own = &costs[stack];
		cost *caller = &costs[profile_stack_parent(tree->names, stack)];
		if (own->weight > least) {
			html_tree_use(tree, stack);
		} else {
			caller->before += own->before;
			caller->after += own->after;
			caller->variance += own->variance;
			*own = (cost){0};
		}
	}
	html_tree_number(tree);
}

static void write_data(const html_diff *diff, const html_tree *tree, const cost *costs, html_page *page)
{
	double quantum = costs[0].weight > 0 ? costs[0].weight / STEPS : 1;
	buffer_printf(&page->json,
		"\"mode\":\"diff\",\"type\":\"%s\",\"perRequest\":%s,\"threshold\":%g,\"leastShare\":%g,\"quantum\":%.17g,",
		type_name(diff->type), diff->per_request ? "true" : "false", diff->threshold, diff->least_share, quantum);
	html_page_text(page, "before", diff->before);
	html_page_text(page, "after", diff->after);
	html_tree_write(tree, page);

	const stack_id *stacks = tree->stacks.items;
	size_t count = tree->stacks.count;
	HTML_PAGE_COLUMN(page, "cost", "before", i, count, llround(costs[stacks[i]].before / quantum));
	HTML_PAGE_COLUMN(page, "cost", "after", i, count, llround(costs[stacks[i]].after / quantum));
	HTML_PAGE_COLUMN(page, "cost", "deviation", i, count, llround(sqrt(costs[stacks[i]].variance) / quantum));
}

bool html_write_diff(const char *path, const html_diff *diff)
{
	cost *costs = sum_costs(diff);
	html_tree tree;
	html_tree_init(&tree, diff->names);
	html_page page = {0};
	double share = 0;
	for (;;) {
		cut(&tree, costs, share * costs[0].weight);
		if (tree.stacks.count <= HTML_TREE_STACKS_MAX) {
			write_data(diff, &tree, costs, &page);
			if (html_page_pack(&page) <= HTML_PAGE_SIZE_MAX) {
				break;
			}
			html_page_free(&page);
		}
		share = share > 0 ? share * 2 : FIRST_CUT;
	}
	if (share > 0) {
		html_page_note(&page, "Calls of less than %.2g%% of the total are charged to their callers.", share * 100);
	}
	bool done = html_page_write(&page, path);
	html_page_free(&page);
	html_tree_free(&tree);
	free(costs);
	return done;
}
