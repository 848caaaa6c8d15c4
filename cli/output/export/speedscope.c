/* speedscope's JSON: one sampled profile, with each distinct stack once. */
#include "analysis/call_tree.h"
#include "output/export/export_format.h"
#include "output/json.h"

/* Returns each function's frame index, by function id. */
static json_t **write_frames(const call_tree *tree, list_stream *out)
{
	json_t **indexes = memory_alloc(profile_function_count(tree->p), sizeof(json_t *));
	for (stack_id stack = 1; stack < tree->p->stacks.count; stack++) {
		function_id id = call_tree_function(tree, tree->nodes[stack]);
		if (id && !indexes[id]) {
			const profile_function *function = profile_function_at(tree->p, id);
			indexes[id] = json_integer(INT(out->count));
			list_stream_add(out,
				json_pack("{ss ss* so*}", "name", profile_string(tree->p, function->name), "file",
					profile_text(tree->p, function->file), "line",
					function->file ? json_integer(function->line) : NULL));
		}
	}
	return indexes;
}

static void write_samples(const call_tree *tree, json_t *const *indexes, list_stream *out)
{
	json_t *stack = json_array();
	for (uint32_t node = 1, depth = 0; node < tree->count && !ferror(out->to); node++) {
		for (depth = call_tree_depth(tree, node, depth); json_array_size(stack) >= depth;) {
			json_array_remove(stack, json_array_size(stack) - 1);
		}
		json_array_append(stack, indexes[call_tree_function(tree, node)]);
		if (tree->items[node].self) {
			list_stream_add(out, json_incref(stack));
		}
	}
	json_decref(stack);
}

static void write_speedscope(aggregate *data, const query *what, FILE *to)
{
	const type_row *type = &types[what->type];
	call_tree tree = call_tree_new(data->p, &data->stacks, type->measure, CALLS_BY_FUNCTION);
	list_stream out =
		list_stream_open(json_pack("{ss ss si s{s[]} s[{ss ss ss si sI s[] s[]}]}", "$schema",
							 "https://www.speedscope.app/file-format-schema.json", "exporter", "sonde@" SONDE_VERSION,
							 "activeProfileIndex", 0, "shared", "frames", "profiles", "type", "sampled", "name",
							 type->name, "unit", type->unit == UNIT_COUNT ? "none" : type_unit_name(what->type),
							 "startValue", 0, "endValue", INT(tree.items->total), "samples", "weights"),
			to);
	json_t **indexes = write_frames(&tree, &out);
	list_stream_next_list(&out);
	write_samples(&tree, indexes, &out);
	list_stream_next_list(&out);
	ARRAY_EACH (node, tree) {
		if (node->self) {
			list_stream_add(&out, json_integer(node->self));
		}
	}
	list_stream_close(&out);
	for (function_id id = 0; id < profile_function_count(data->p); id++) {
		json_decref(indexes[id]);
	}
	free(indexes);
	call_tree_free(&tree);
}

const export_format export_format_speedscope = {.name = "speedscope", .write = write_speedscope};
