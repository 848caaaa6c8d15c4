#include "output/page/source.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "output/page/extent.h"
#include "util/files.h"
#include "util/message.h"
#include "util/text.h"

#define LINES_AROUND 3
#define LINE_LENGTH_MAX 240
#define FILE_SIZE_MAX (8 << 20)

typedef struct {
	uint32_t id; /* in the page */
	double weight;
} weighed_function;

void html_add_path_map(html_options *to, const char *name, const char *text)
{
	const char *equals = strchr(text, '=');
	if (!equals || equals == text || !equals[1]) {
		message_usage("%s takes FROM=TO, such as /var/www/html=. (got '%s')", name, text);
	}
	if (to->path_maps.count == FILTER_REPEATS_MAX) {
		message_usage("%s may be given %d times at most", name, FILTER_REPEATS_MAX);
	}
	to->path_maps.items[to->path_maps.count++] = text;
}

/* The longest FROM that is a directory above the file wins. The caller frees the result. */
static char *mapped_path(const filter_list *maps, const char *path)
{
	const char *target = NULL;
	size_t longest = 0;
	for (size_t i = 0; i < maps->count; i++) {
		const char *from = maps->items[i];
		size_t length = strcspn(from, "=");
		const char *to = from + length + 1;
		length -= from[length - 1] == '/';
		if (length >= longest && strncmp(path, from, length) == 0 && (path[length] == '/' || !path[length])) {
			target = to;
			longest = length;
		}
	}
	/* A shell leaves a tilde after an equals sign as it is. */
	const char *home = getenv("HOME");
	if (target && home && target[0] == '~' && (target[1] == '/' || !target[1])) {
		return memory_printf("%s%s%s", home, target + 1, path + longest);
	}
	return memory_printf("%s%s", target ? target : "", path + longest);
}

/* The path comes from the recording, so it may name a pipe or a device. */
static bool read_regular_file(const char *path, buffer *text)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= FILE_SIZE_MAX &&
		files_read(open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), (size_t) status.st_size, text);
}

static void write_line(buffer *json, uint32_t number, const char *start, const char *end, const char *lead)
{
	buffer plain = {0};
	buffer_add_text(&plain, lead);
	/* A cut waits for the end of a character. */
	for (; start < end && (plain.length < LINE_LENGTH_MAX || (*start & 0xc0) == 0x80); start++) {
		if (*start == '\t') {
			buffer_add_text(&plain, "    ");
		} else if (*start != '\r') {
			buffer_add_byte(&plain, *start);
		}
	}
	buffer_add_text(&plain, start < end ? "…" : "");

	buffer repaired = {0};
	text_add_repaired(&repaired, buffer_text(&plain), plain.length);
	buffer_printf(json, "[%u,", number);
	html_json_text(json, buffer_text(&repaired));
	html_json_close(json, ']');
	buffer_free(&plain);
	buffer_free(&repaired);
}

static bool is_near_sample(const map *sampled, uint32_t id, uint32_t line)
{
	for (int distance = -LINES_AROUND; distance <= LINES_AROUND; distance++) {
		if (map_get(sampled, MAP_KEY(id, line + distance))) {
			return true;
		}
	}
	return false;
}

static void write_lines(
	buffer *json, const char *text, html_extent extent, uint32_t line, const map *sampled, uint32_t id)
{
	/* Indentation and modifiers before the keyword are shown. Anything else there is not the function's. */
	const char *start = extent.start;
	while (start > text && strchr(" \tabcdefghijklmnopqrstuvwxyz", start[-1])) {
		start--;
	}
	bool whole = start == text || start[-1] == '\n';
	const char *lead = whole ? "" : "… ";
	start = whole ? start : extent.start;

	buffer_add_byte(json, '[');
	for (; start < extent.end; line++, lead = "") {
		const char *end = memchr(start, '\n', (size_t) (extent.end - start));
		end = end ? end : extent.end;
		if (is_near_sample(sampled, id, line)) {
			write_line(json, line, start, end, lead);
		}
		start = end + 1;
	}
	html_json_close(json, ']');
}

/* Writes the function's lines, or a word for why there are none. Returns false if its file cannot be read. */
static bool write_function(
	const html_tree *tree, uint32_t id, const map *sampled, const html_options *options, buffer *json)
{
	const profile_function *function = profile_function_at(tree->names, tree->functions.items[id]);
	const char *name = profile_string(tree->names, function->short_name);
	const char *separator = strrchr(name, '\\');
	name = function->kind == SONDE_FUNCTION_CLOSURE ? NULL : separator ? separator + 1 : name;

	char *path = mapped_path(&options->path_maps, profile_string(tree->names, function->file));
	buffer text = {0};
	html_extent extent;
	bool readable = read_regular_file(path, &text);
	buffer_printf(json, "\"%u\":", id);
	if (readable && html_extent_find(buffer_text(&text), function->line, name, &extent)) {
		write_lines(json, buffer_text(&text), extent, function->line, sampled, id);
	} else {
		buffer_add_text(json, readable ? "\"changed\"," : "\"unreadable\",");
	}
	buffer_free(&text);
	free(path);
	return readable;
}

static int heaviest_first(const void *left, const void *right)
{
	const weighed_function *a = left;
	const weighed_function *b = right;
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->id, b->id);
}

/* Returns the page's functions, heaviest first, and marks each one's lines that have samples. */
static weighed_function *weigh_functions(const html_tree *tree, const double *weights, map *sampled)
{
	weighed_function *functions = memory_alloc(tree->functions.count, sizeof(*functions));
	double *below = memory_alloc(tree->stacks.count, sizeof(*below));
	for (size_t at = tree->stacks.count - 1; at > 0; at--) {
		stack_id stack = tree->stacks.items[at];
		const profile_frame *frame = profile_stack_leaf(tree->names, stack);
		uint32_t id = tree->function_ids[frame->function];
		double total = weights[at] + below[at];
		below[tree->stack_ids[profile_stack_parent(tree->names, stack)]] += total;
		functions[id] = (weighed_function){id, functions[id].weight + total};
		*map_at(sampled, MAP_KEY(id, frame->line)) = frame->line > 0;
	}
	free(below);
	qsort(functions, tree->functions.count, sizeof(*functions), heaviest_first);
	return functions;
}

void html_source_write(
	const html_tree *tree, const double *weights, const html_options *options, size_t room, html_page *page)
{
	map sampled = {0};
	weighed_function *functions = weigh_functions(tree, weights, &sampled);
	buffer *json = &page->json;
	size_t limit = json->length + room;
	size_t left_out = 0;
	size_t unreadable = 0;
	const char *example = NULL;

	buffer_add_text(json, "\"sources\":{");
	for (size_t i = 0; i < tree->functions.count; i++) {
		uint32_t id = functions[i].id;
		const profile_function *function = profile_function_at(tree->names, tree->functions.items[id]);
		const char *file = profile_string(tree->names, function->file);
		bool in_file = *file && !text_ends_with(file, "eval()'d code");
		if (!in_file || (function->kind != SONDE_FUNCTION_USER && function->kind != SONDE_FUNCTION_CLOSURE)) {
			continue;
		}
		if (json->length >= limit) {
			left_out++;
		} else if (!write_function(tree, id, &sampled, options, json) && unreadable++ == 0) {
			example = file;
		}
	}
	html_json_close(json, '}');

	if (left_out > 0) {
		html_page_note(page, "Source is left out for the %s lightest functions.", units_count((int64_t) left_out).text);
	}
	if (unreadable > 0) {
		message_warning("cannot read the source of %zu function%s, as in %s; if the code is elsewhere now, give "
						"--map FROM=TO",
			unreadable, units_plural((int64_t) unreadable), example);
	}
	free(functions);
	map_free(&sampled);
}
