#include "output/page/source.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "output/page/extent.h"
#include "util/files.h"
#include "util/message.h"
#include "util/text.h"

#define LINES_AROUND 3
#define LINE_LENGTH_MAX 240
#define FILE_SIZE_MAX (8 << 20)

void page_add_path_map(page_options *to, const char *name, const char *text)
{
	const char *equals = strchr(text, '=');
	if (!equals || equals == text || !equals[1]) {
		message_usage("%s takes FROM=TO, such as /var/www/html=. (got '%s')", name, text);
	}
	filter_list_add(&to->path_maps, name, text);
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
		files_read(
			open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC), (size_t) status.st_size, text);
}

/* `path` has no link in it. */
static bool looks_like(const profile_function *function, const char *path, const char *text)
{
	if (function->compiled_file) {
		return text_ends_with(path, ".twig") || text_ends_with(path, ".blade.php") || text_ends_with(path, ".html");
	}
	return text_ends_with(path, ".php") || text_ends_with(path, ".phtml") || text_starts_with(text, "<?php") ||
		text_starts_with(text, "#!");
}

static json_t *line_json(uint32_t number, const char *start, const char *end, const char *lead)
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
	json_t *line = json_pack("[Io]", INT(number), json_string_nocheck(plain.data));
	buffer_free(&plain);
	return line;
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

static json_t *lines_json(const char *text, text_extent extent, uint32_t line, const map *sampled, uint32_t id)
{
	/* Indentation and modifiers before the keyword are shown. Anything else there is not the function's. */
	const char *start = extent.start;
	while (start > text && strchr(" \tabcdefghijklmnopqrstuvwxyz", start[-1])) {
		start--;
	}
	bool whole = start == text || start[-1] == '\n';
	const char *lead = whole ? "" : "… ";
	start = whole ? start : extent.start;

	json_t *lines = json_array();
	for (; start < extent.end; line++, lead = "") {
		const char *end = memchr(start, '\n', (size_t) (extent.end - start));
		end = end ? end : extent.end;
		if (is_near_sample(sampled, id, line)) {
			json_array_append_new(lines, line_json(line, start, end, lead));
		}
		start = end + 1;
	}
	return lines;
}

/* NULL unless the text is the very one that was recorded. A template has no declaration to know it by. */
static json_t *template_json(const profile_function *function, function_id id, buffer *text, const map *sampled)
{
	const char *start = buffer_text(text), *end = start + strlen(start);
	if (!function->checksum || crc32(0, (const Bytef *) start, (uInt) text->length) != function->checksum) {
		return NULL;
	}
	buffer repaired = {0};
	text_add_repaired(&repaired, start, (size_t) (end - start));
	start = buffer_text(&repaired);
	json_t *lines = lines_json(start, (text_extent){start, start + repaired.length}, 1, sampled, id);
	buffer_free(&repaired);
	return lines;
}

/* NULL unless the function is declared where it was. */
static json_t *function_json(const profile *p, function_id id, buffer *text, const map *sampled)
{
	const profile_function *function = profile_function_at(p, id);
	const char *name = profile_string(p, function->plain_name ? function->plain_name : function->short_name);
	const char *method = strrchr(name, ':'), *separator = method ? method : strrchr(name, '\\');
	name = function->kind == SONDE_FUNCTION_CLOSURE ? NULL : separator ? separator + 1 : name;

	text_extent extent;
	return extent_find(buffer_text(text), function->line, name, &extent)
		? lines_json(buffer_text(text), extent, function->line, sampled, id)
		: NULL;
}

/* The function's lines, or a word for why there are none. */
static json_t *source_json(const profile *p, function_id id, const map *sampled, const page_options *options)
{
	const profile_function *function = profile_function_at(p, id);
	char *mapped = mapped_path(&options->path_maps, profile_string(p, function->file)), *path = realpath(mapped, NULL);
	buffer text = {0};
	json_t *source = NULL;
	bool readable =
		path && read_regular_file(path, &text) && (!options->wary || looks_like(function, path, buffer_text(&text)));
	if (readable) {
		source = function->compiled_file ? template_json(function, id, &text, sampled)
										 : function_json(p, id, &text, sampled);
	}
	source = source ? source : json_string(readable ? "changed" : "unreadable");
	buffer_free(&text);
	free(path);
	free(mapped);
	return source;
}

void source_write(const page_options *options, size_t room, page *to)
{
	const profile *p = to->calls.p;
	map sampled = {0};
	ARRAY_EACH (node, to->calls) {
		const profile_frame *frame = profile_frame_at(p, node->frame);
		*map_at(&sampled, MAP_KEY(frame->function, frame->line)) = frame->line > 0;
	}
	ranking functions = costs_by_function(&to->calls);
	ranking_sort_by_total(&functions);
	json_t *sources = json_object();
	size_t size = 0, left_out = 0, unreadable = 0;
	const char *example = NULL;
	ARRAY_EACH (row, functions.rows) {
		const profile_function *function = profile_function_at(p, (function_id) row->key);
		const char *file = profile_string(p, function->file);
		bool in_file =
			*file && !text_ends_with(file, "eval()'d code") && (!function->compiled_file || function->checksum);
		if (!in_file || (function->kind != SONDE_FUNCTION_USER && function->kind != SONDE_FUNCTION_CLOSURE)) {
			continue;
		}
		if (size >= room) {
			left_out++;
			continue;
		}
		json_t *source = source_json(p, (function_id) row->key, &sampled, options);
		if (json_is_string(source) && strcmp(json_string_value(source), "unreadable") == 0 && !unreadable++) {
			example = file;
		}
		char id[16];
		size += (size_t) snprintf(id, sizeof(id), "%u", to->function_ids[row->key]) + page_size_of(source);
		json_object_set_new(sources, id, source);
	}
	page_set(to, "sources", sources);

	if (left_out > 0) {
		page_note(to, "Source is left out for the %s lightest functions.", units_count((int64_t) left_out).text);
	}
	if (unreadable > 0) {
		message_warning("cannot read the source of %zu function%s, as in %s; if the code is elsewhere now, give "
						"--map FROM=TO",
			unreadable, units_plural((int64_t) unreadable), example);
	}
	ranking_free(&functions);
	map_free(&sampled);
}
