#include "analysis/path_tree.h"

#include <ctype.h>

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
	for (const thread_retentions *each = threads; count && each < threads + count; each++) {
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

string_id path_tree_name(const path_tree *in, uint32_t node)
{
	return site_function(in->p, in->p->stacks.items[in->nodes.items[node].stack].frame)->name;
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

/* A class is named only where the step before it leads mostly to others, and the step after it does not say it. */
static bool is_told(const path_tree *in, const path_node *node, uint32_t next)
{
	return node->kind != SONDE_FUNCTION_CLASS ||
		(next && node->values <= in->nodes.items[node->parent].values / 4 &&
			is_suffix(profile_string(in->p, path_tree_name(in, next))));
}

/* A step can hold a class's name anywhere, as in ['App\Order']. */
static void add_without_namespaces(buffer *to, const char *step)
{
	for (size_t word = to->length; *step; step++) {
		if (*step == '\\' && to->length > word) {
			buffer_truncate(to, word);
		} else {
			buffer_add_byte(to, *step);
			word = isalnum((unsigned char) *step) || *step == '_' || (*step & 0x80) ? word : to->length;
		}
	}
}

void path_add_step(buffer *to, const char *name, bool brief)
{
	buffer_add_text(to, !to->length || is_suffix(name) ? "" : SEPARATOR);
	(brief ? add_without_namespaces : buffer_add_text)(to, name);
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
		const char *name = profile_string(in->p, path_tree_name(in, steps[count]));
		if (!text.length || is_told(in, &in->nodes.items[steps[count]], steps[count - 1])) {
			path_add_step(&text, name, brief);
		}
	}
	return text.data;
}
