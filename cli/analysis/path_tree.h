/* The paths of some threads' retentions as one tree, and how a path is spelled. */
#ifndef SONDE_ANALYSIS_PATH_TREE_H
#define SONDE_ANALYSIS_PATH_TREE_H

#include "store/retentions.h"
#include "util/buffer.h"

typedef struct {
	stack_id stack;
	sonde_function_kind kind;
	uint32_t parent, heaviest_child; /* or 0 */
	int64_t bytes, total; /* in the last retentions: its own, and with all that is beyond it */
	int64_t growth; /* of its own bytes since the first */
	int64_t values;
} path_node;

/* Node 0 is above the roots, and a parent comes before its children. */
typedef struct {
	profile *p;
	ARRAY(path_node) nodes;
	map places; /* by stack */
} path_tree;

path_tree path_tree_new(profile *p, const thread_retentions *threads, size_t count);
void path_tree_free(path_tree *of);

/* 0 for a path that is in no retention. */
static inline uint32_t path_tree_find(const path_tree *in, stack_id path)
{
	return (uint32_t) map_get(&in->places, path);
}

string_id path_tree_name(const path_tree *in, uint32_t node);
/* Whether the node is `top`, or beyond it. */
bool path_tree_is_under(const path_tree *in, uint32_t node, uint32_t top);
/* "App\Prices::$seen[]->lines", or without namespaces if `brief`. The caller frees it. */
char *path_tree_spell(const path_tree *in, uint32_t node, bool brief);
/* Appends a step or a class to a path's text. */
void path_add_step(buffer *to, const char *name, bool brief);

#endif
