#include "output/page/tree.h"

#include <string.h>

#include "util/text.h"

void html_tree_init(html_tree *tree, const profile *names)
{
	size_t count = names->stacks.count;
	*tree = (html_tree){
		.names = names,
		.ranks = profile_rank_stacks(names),
		.ranked = memory_alloc(count, sizeof(stack_id)),
		.stack_ids = memory_alloc(count, sizeof(uint32_t)),
		.function_ids = memory_alloc(profile_function_count(names), sizeof(uint32_t)),
	};
	for (stack_id stack = 1; stack < count; stack++) {
		tree->ranked[tree->ranks[stack]] = stack;
	}
}

void html_tree_free(html_tree *tree)
{
	free(tree->ranks);
	free(tree->ranked);
	free(tree->stack_ids);
	free(tree->function_ids);
	ARRAY_FREE(tree->stacks);
	ARRAY_FREE(tree->functions);
}

void html_tree_clear(html_tree *tree)
{
	memset(tree->stack_ids, 0, tree->names->stacks.count * sizeof(uint32_t));
	memset(tree->function_ids, 0, profile_function_count(tree->names) * sizeof(uint32_t));
	tree->stacks.count = tree->functions.count = 0;
}

void html_tree_use(html_tree *tree, stack_id stack)
{
	for (; stack != 0 && tree->stack_ids[stack] == 0; stack = profile_stack_parent(tree->names, stack)) {
		tree->stack_ids[stack] = 1;
	}
}

void html_tree_number(html_tree *tree)
{
	ARRAY_PUSH(tree->stacks, 0);
	ARRAY_PUSH(tree->functions, 0);
	for (size_t rank = 1; rank < tree->names->stacks.count; rank++) {
		stack_id stack = tree->ranked[rank];
		if (tree->stack_ids[stack] == 0) {
			continue;
		}
		tree->stack_ids[stack] = (uint32_t) tree->stacks.count;
		ARRAY_PUSH(tree->stacks, stack);
		function_id function = profile_stack_leaf(tree->names, stack)->function;
		if (tree->function_ids[function] == 0) {
			tree->function_ids[function] = (uint32_t) tree->functions.count;
			ARRAY_PUSH(tree->functions, function);
		}
	}
}

static const char *origin_of(const profile *names, const profile_function *function)
{
	if (function->kind == SONDE_FUNCTION_BUILTIN) {
		return "built-in";
	}
	if (function->kind == SONDE_FUNCTION_MARKER) {
		return "engine";
	}
	const char *file = profile_string(names, function->file);
	bool vendor =
		strstr(file, "/vendor/") || text_starts_with(file, "vendor/") || text_starts_with(file, "/usr/share/php/");
	return vendor ? "vendor" : "application";
}

static void write_functions(const html_tree *tree, buffer *json)
{
	buffer_add_text(json, "\"functions\":[{\"name\":\"All\",\"file\":\"\",\"line\":0,\"origin\":\"engine\"},");
	for (size_t id = 1; id < tree->functions.count; id++) {
		const profile_function *function = profile_function_at(tree->names, tree->functions.items[id]);
		buffer_add_text(json, "{\"name\":");
		html_json_text(json, profile_string(tree->names, function->name));
		buffer_add_text(json, ",\"file\":");
		html_json_text(json, profile_string(tree->names, function->file));
		buffer_printf(json, ",\"line\":%u,\"origin\":\"%s\"},", function->line, origin_of(tree->names, function));
	}
	html_json_close(json, ']');
}

void html_tree_write(const html_tree *tree, html_page *page)
{
	const profile *names = tree->names;
	const stack_id *stacks = tree->stacks.items;
	size_t count = tree->stacks.count;
	HTML_PAGE_COLUMN(page, "stack", "up", id, count, id - tree->stack_ids[profile_stack_parent(names, stacks[id])]);
	HTML_PAGE_COLUMN(
		page, "stack", "function", id, count, tree->function_ids[profile_stack_leaf(names, stacks[id])->function]);
	HTML_PAGE_COLUMN(page, "stack", "line", id, count, profile_stack_leaf(names, stacks[id])->line);
	write_functions(tree, &page->json);
}
