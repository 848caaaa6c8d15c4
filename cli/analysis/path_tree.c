#include "analysis/path_tree.h"

#include "store/site.h"
#include "util/text.h"

#define SEPARATOR " › "

static path_node *node_at(path_tree *in, stack_id path)
{
	stack_id missing[SONDE_DEPTH_MAX];
	size_t count = 0;
	for (; path && !path_tree_find(in, path); path = profile_stack_parent(in->p, path)) {
		missing[count++] = path;
	}
	uint32_t node = path_tree_find(in, path);
	while (count) {
		path = missing[--count];
		sonde_function_kind kind = site_function(in->p, in->p->stacks.items[path].frame)->kind;
		ARRAY_PUSH(in->nodes, (path_node){path, kind, .parent = node});
		*map_at(&in->places, path) = node = (uint32_t) in->nodes.count - 1;
	}
	return &in->nodes.items[node];
}

path_tree path_tree_new(profile *p, const thread_retentions *threads, size_t count)
{
	path_tree tree = {.p = p};
	ARRAY_PUSH(tree.nodes, (path_node){.values = (int64_t) count});
	for (const thread_retentions *each = threads; each < threads + count; each++) {
		ARRAY_EACH (entry, each->last.paths.heap) {
			path_node *node = node_at(&tree, entry->stack);
			sum_add(&node->bytes, entry->bytes);
			sum_add(&node->values, entry->blocks);
			sum_add(&node->growth, each->paired ? entry->bytes : 0);
		}
		ARRAY_EACH (entry, each->first.paths.heap) {
			sum_add(&node_at(&tree, entry->stack)->growth, -entry->bytes);
		}
		ARRAY_EACH (sharing, each->last.sharings) {
			node_at(&tree, sharing->other);
		}
	}
	path_node *nodes = tree.nodes.items;
	for (uint32_t at = (uint32_t) tree.nodes.count - 1; at; at--) {
		path_node *node = &nodes[at], *parent = &nodes[node->parent];
		sum_add(&node->total, node->bytes);
		sum_add(&parent->total, node->total);
		if (!parent->heaviest_child || node->total >= nodes[parent->heaviest_child].total) {
			parent->heaviest_child = at;
		}
	}
	return tree;
}

void path_tree_free(path_tree *of)
{
	ARRAY_FREE(of->nodes);
	map_free(&of->places);
}

static function_id function_of(const path_tree *in, uint32_t node)
{
	return profile_stack_leaf(in->p, in->nodes.items[node].stack)->function;
}

string_id path_tree_name(const path_tree *in, uint32_t node)
{
	return profile_function_at(in->p, function_of(in, node))->name;
}

bool path_tree_is_under(const path_tree *in, uint32_t node, uint32_t top)
{
	while (node > top) {
		node = in->nodes.items[node].parent;
	}
	return node == top;
}

static bool is_suffix(const char *step)
{
	return *step == '[' || text_starts_with(step, "->");
}

void path_add_step(buffer *to, const char *name)
{
	buffer_printf(to, "%s%s", !to->length || is_suffix(name) ? "" : SEPARATOR, name);
}

/* A class is named only where the step before it leads mostly to others, and the step after it does not say it. */
static bool is_told(const path_tree *in, const path_node *node, uint32_t next)
{
	return node->kind != SONDE_FUNCTION_CLASS ||
		(next && node->values <= in->nodes.items[node->parent].values / 4 &&
			is_suffix(profile_string(in->p, path_tree_name(in, next))));
}

char *path_tree_spell(const path_tree *in, uint32_t node, bool brief)
{
	uint32_t steps[SONDE_DEPTH_MAX + 1] = {0};
	size_t count = 0;
	for (; node; node = in->nodes.items[node].parent) {
		steps[++count] = node;
	}
	buffer text = {0};
	buffer_add_text(&text, "");
	for (; count; count--) {
		function_id function = function_of(in, steps[count]);
		const char *name = brief ? site_short_name(in->p, function) : profile_function_name(in->p, function);
		if (!text.length || is_told(in, &in->nodes.items[steps[count]], steps[count - 1])) {
			path_add_step(&text, name);
		}
	}
	return text.data;
}
