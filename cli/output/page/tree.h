/* The stacks and functions that a page refers to. Only these are written, under dense ids of the page's own. */
#ifndef SONDE_PAGE_TREE_H
#define SONDE_PAGE_TREE_H

#include "output/page/page.h"
#include "store/profile.h"

/* What a browser can index quickly. */
#define HTML_TREE_STACKS_MAX 400000

typedef struct {
	const profile *names;
	uint32_t *ranks; /* by stack, from profile_rank_stacks */
	stack_id *ranked;

	uint32_t *stack_ids; /* by stack: its id in the page, which grows with the rank; 0 if it is not used */
	uint32_t *function_ids;
	ARRAY(stack_id) stacks; /* by id in the page */
	ARRAY(function_id) functions;
} html_tree;

/* The profile must gain no stacks from here on. */
void html_tree_init(html_tree *tree, const profile *names);
void html_tree_free(html_tree *tree);

/* A round is one clear, any number of uses, and then the numbering. */
void html_tree_clear(html_tree *tree);
void html_tree_use(html_tree *tree, stack_id stack);
void html_tree_number(html_tree *tree);

void html_tree_write(const html_tree *tree, html_page *page);

#endif
