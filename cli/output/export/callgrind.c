/* Callgrind's format: each function's own cost by line, and the inclusive cost of each call from a line.
 *
 * Readers add up the calls into a function for its inclusive cost, so a call into a function that is already on the
 * stack is written with cost 0. A sampler counts no calls, but callgrind_annotate misreads `calls=0`: all are 1. */
#include <inttypes.h>

#include "analysis/costs.h"
#include "output/export/export_format.h"
#include "util/text.h"

typedef struct {
	function_id caller, callee; /* callee 0: the line's own cost */
	uint32_t line;
	int64_t value;
} cost;

typedef struct {
	const profile *profile;
	FILE *to;
	map named_files;
	bool *named_functions;
} writer;

static int compare_costs(const void *left, const void *right)
{
	const cost *a = left, *b = right;
	int order = COMPARE(a->caller, b->caller);
	order = order ? order : COMPARE(a->line, b->line);
	return order ? order : COMPARE(a->callee, b->callee);
}

static void write_name(writer *w, const char *prefix, const char *field, uint32_t id, const char *name)
{
	fprintf(w->to, "%s%s=(%" PRIu32 ")%s", prefix, field, id, name ? " " : "");
	text_print(w->to, name ? name : "");
	fputc('\n', w->to);
}

static void write_function(writer *w, const char *prefix, function_id id)
{
	const profile_function *function = profile_function_at(w->profile, id);
	const char *file = function->file ? profile_string(w->profile, function->file) : "php:internal";
	write_name(w, prefix, "fl", function->file + 1, (*map_at(&w->named_files, function->file))++ ? NULL : file);
	write_name(w, prefix, "fn", id, w->named_functions[id] ? NULL : profile_string(w->profile, function->name));
	w->named_functions[id] = true;
}

static void write_costs(writer *w, map values)
{
	ARRAY(cost) costs = {0};
	const map_entry *entry;
	for (size_t at = 0; (entry = map_next(&values, &at));) {
		const profile_frame *frame = profile_frame_at(w->profile, KEY_HIGH(entry->key));
		ARRAY_PUSH(costs, (cost){frame->function, KEY_LOW(entry->key), frame->line, (int64_t) entry->value});
	}
	ARRAY_SORT(costs, compare_costs);
	for (size_t i = 0; i < costs.count; i++) {
		const cost *item = &costs.items[i];
		if (!i || item->caller != item[-1].caller) {
			fputc('\n', w->to);
			write_function(w, "", item->caller);
		}
		if (item->callee) {
			write_function(w, "c", item->callee);
			fprintf(w->to, "calls=1 %" PRIu32 "\n", profile_function_at(w->profile, item->callee)->line);
		}
		fprintf(w->to, "%" PRIu32 " %" PRId64 "\n", item->line, item->value);
	}
	ARRAY_FREE(costs);
	map_free(&values);
}

static void write_callgrind(aggregate *data, const query *what, FILE *to)
{
	call_tree tree = call_tree_new(data->p, &data->stacks, types[what->type].measure, CALLS_BY_LINE);
	writer w = {data->p, to, .named_functions = memory_alloc(profile_function_count(data->p), sizeof(bool))};
	fprintf(to,
		"# callgrind format\nversion: 1\ncreator: sonde " SONDE_VERSION
		"\npositions: line\nevents: %s\nsummary: %" PRId64 "\n",
		types[what->type].callgrind_name, tree.items->total);
	write_costs(&w, costs_of_calls(&tree));
	map_free(&w.named_files);
	free(w.named_functions);
	call_tree_free(&tree);
}

const export_format export_format_callgrind = {.name = "callgrind", .write = write_callgrind};
