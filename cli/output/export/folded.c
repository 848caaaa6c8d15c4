/* Folded stacks: `root;...;leaf VALUE`, one line for each distinct run of names. */
#include <inttypes.h>
#include <string.h>

#include "analysis/call_tree.h"
#include "output/export/export_format.h"
#include "util/text.h"

/* The format cannot escape anything. A line that starts with # is a comment to some readers. */
static void add_name(buffer *line, const char *name)
{
	size_t start = line->length;
	if (!start && *name == '#') {
		buffer_add_text(line, "\\x23");
		name++;
	}
	text_add_safe(line, name);
	for (char *at = line->data + start; (at = strchr(at, ';'));) {
		*at = ':';
	}
}

/* Functions that print alike must share a key, or a stack would take two lines. */
static uint32_t *name_keys(profile *p)
{
	size_t count = profile_function_count(p);
	uint32_t *keys = memory_alloc(count, sizeof(*keys));
	buffer name = {0};
	for (function_id function = 0; function < count; function++) {
		buffer_truncate(&name, 0);
		add_name(&name, profile_function_name(p, function));
		keys[function] = profile_add_string(p, buffer_text(&name));
	}
	buffer_free(&name);
	return keys;
}

static void write_folded(aggregate *data, const query *what, FILE *to)
{
	uint32_t *keys = name_keys(data->p);
	call_tree tree = call_tree_by_key(data->p, &data->stacks, types[what->type].measure, keys);
	buffer line = {0};
	size_t lengths[SONDE_DEPTH_MAX + 1] = {0};
	for (uint32_t node = 1, depth = 0; node < tree.count && !ferror(to); node++) {
		depth = call_tree_depth(&tree, node, depth);
		buffer_truncate(&line, lengths[depth - 1]);
		buffer_add(&line, ";", depth > 1);
		buffer_add_text(&line, profile_string(data->p, keys[call_tree_function(&tree, node)]));
		lengths[depth] = line.length;
		if (tree.items[node].self) {
			fwrite(line.data, 1, line.length, to);
			fprintf(to, " %" PRId64 "\n", tree.items[node].self);
		}
	}
	buffer_free(&line);
	call_tree_free(&tree);
	free(keys);
}

const export_format export_format_folded = {.name = "folded", .write = write_folded};
