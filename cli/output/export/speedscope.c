/* speedscope's JSON: one sampled profile, with each distinct stack once. */
#include <inttypes.h>

#include "output/export/export_format.h"
#include "store/outline.h"
#include "util/text.h"

static void flush_text(buffer *text, FILE *to)
{
	fwrite(buffer_text(text), 1, text->length, to);
	buffer_truncate(text, 0);
}

/* Returns the frame index + 1 of each function. */
static uint32_t *write_frames(const profile *p, const outline *tree, FILE *to)
{
	uint32_t *places = memory_alloc(profile_function_count(p), sizeof(*places)), count = 0;
	buffer text = {0};
	for (size_t node = 1; node < tree->nodes.count; node++) {
		function_id id = tree->nodes.items[node].key;
		if (places[id]) {
			continue;
		}
		places[id] = ++count;
		const profile_function *function = profile_function_at(p, id);
		buffer_add_text(&text, count > 1 ? ",\n{\"name\":" : "\n{\"name\":");
		text_add_json(&text, profile_string(p, function->name));
		if (function->file) {
			buffer_add_text(&text, ",\"file\":");
			text_add_json(&text, profile_string(p, function->file));
			buffer_printf(&text, ",\"line\":%" PRIu32, function->line);
		}
		buffer_add_byte(&text, '}');
		flush_text(&text, to);
	}
	buffer_free(&text);
	return places;
}

static void write_samples(const outline *tree, const uint32_t *places, FILE *to)
{
	buffer stack = {0};
	size_t lengths[SONDE_DEPTH_MAX + 1] = {0};
	const char *separator = "\n[";
	for (outline_walk at = {0}; outline_next(tree, &at) && !ferror(to);) {
		const outline_node *node = &tree->nodes.items[at.node];
		buffer_truncate(&stack, lengths[at.depth - 1]);
		buffer_printf(&stack, at.depth > 1 ? ",%" PRIu32 : "%" PRIu32, places[node->key] - 1);
		lengths[at.depth] = stack.length;
		if (node->self) {
			fprintf(to, "%s%s]", separator, stack.data);
			separator = ",\n[";
		}
	}
	buffer_free(&stack);
}

static void write_weights(const outline *tree, FILE *to)
{
	const char *separator = "";
	for (outline_walk at = {0}; outline_next(tree, &at);) {
		if (tree->nodes.items[at.node].self) {
			fprintf(to, "%s%" PRId64, separator, tree->nodes.items[at.node].self);
			separator = ",";
		}
	}
}

static bool write_speedscope(profile *p, const query *what, FILE *to)
{
	model totals = {0};
	if (!model_read(&totals, p, what, MODEL_TYPE(what->type))) {
		return false;
	}
	outline tree = outline_build(p, &totals, what->type, NULL);
	model_free(&totals);

	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\"exporter\":\"sonde@" SONDE_VERSION
		  "\",\"activeProfileIndex\":0,\n\"shared\":{\"frames\":[",
		to);
	uint32_t *places = write_frames(p, &tree, to);
	fprintf(to,
		"]},\n\"profiles\":[{\"type\":\"sampled\",\"name\":\"%s\",\"unit\":\"%s\",\"startValue\":0,\"endValue\":"
		"%" PRId64 ",\"samples\":[",
		type_name(what->type), type_unit(what->type) == UNIT_COUNT ? "none" : type_unit_name(what->type),
		p->summary.totals[what->type]);
	write_samples(&tree, places, to);
	fputs("],\n\"weights\":[", to);
	write_weights(&tree, to);
	fputs("]}]}\n", to);
	free(places);
	outline_free(&tree);
	return true;
}

const export_format export_format_speedscope = {.name = "speedscope", .write = write_speedscope};
