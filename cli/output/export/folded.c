/* Folded stacks: `root;...;leaf VALUE`, one line for each distinct run of names. */
#include <inttypes.h>
#include <string.h>

#include "output/export/export_format.h"
#include "store/model.h"
#include "store/outline.h"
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

static bool write_folded(profile *p, const query *what, FILE *to)
{
	model totals = {0};
	if (!model_read(&totals, p, what, MODEL_TYPE(what->type))) {
		return false;
	}
	uint32_t *keys = name_keys(p);
	outline tree = outline_build(p, &totals, what->type, keys);
	model_free(&totals);

	buffer line = {0};
	size_t lengths[SONDE_DEPTH_MAX + 1] = {0};
	for (outline_walk at = {0}; outline_next(&tree, &at) && !ferror(to);) {
		const outline_node *node = &tree.nodes.items[at.node];
		buffer_truncate(&line, lengths[at.depth - 1]);
		buffer_add(&line, ";", at.depth > 1);
		buffer_add_text(&line, profile_string(p, node->key));
		lengths[at.depth] = line.length;
		if (node->self) {
			fwrite(line.data, 1, line.length, to);
			fprintf(to, " %" PRId64 "\n", node->self);
		}
	}
	buffer_free(&line);
	outline_free(&tree);
	free(keys);
	return true;
}

const export_format export_format_folded = {.name = "folded", .write = write_folded};
