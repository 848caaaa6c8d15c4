#include "output/page/page.h"

#include <stdarg.h>
#include <string.h>
#include <zlib.h>

#include "store/owner.h"
#include "util/message.h"
#include "util/output.h"
#include "util/text.h"
#include "util/varint.h"

#define EMBED(symbol, path) \
	__asm__(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol ":\n.incbin \"" path \
			"\"\n.byte 0\n.popsection"); \
	extern const char(symbol)[] __attribute__((visibility("hidden")))

EMBED(viewer_script, "viewer/dist/viewer.js");
EMBED(viewer_styles, "viewer/dist/viewer.css");

#define PAGE_TEMPLATE(policy, script_attributes) \
	"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n" policy \
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n" \
	"<title>Sonde</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>%s</style>\n" \
	"<body>\n<noscript>%s</noscript>\n" \
	"<script type=\"application/json\" id=\"payload\">%s</script>\n" \
	"<script type=\"text/plain\" id=\"columns\">%s</script>\n<script" script_attributes \
	">%s</script>\n</body>\n</html>\n"
/* It makes the browser itself refuse any request. */
#define OFFLINE_POLICY \
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src 'unsafe-inline'; " \
	"style-src 'unsafe-inline'; img-src data:\">\n"

static json_t *function_json(profile *p, function_id id)
{
	const profile_function *function = profile_function_at(p, id);
	const char *origin = function->kind == SONDE_FUNCTION_BUILTIN ? "built-in"
		: function->kind == SONDE_FUNCTION_OPERATION              ? "operation"
		: function->kind == SONDE_FUNCTION_STEP                   ? "step"
		: function->kind == SONDE_FUNCTION_CLASS                  ? "class"
		: function->kind == SONDE_FUNCTION_MARKER || !id          ? "engine"
		: owner_is_package(p, function->file)                     ? "vendor"
																  : "application";
	return json_pack("{ss ss sI ss}", "name", id ? profile_string(p, function->name) : "All", "file",
		profile_string(p, function->file), "line", INT(function->line), "origin", origin);
}

page page_new(call_tree calls, profile_type type, const filter *only)
{
	page made = {calls, .function_ids = memory_alloc(profile_function_count(calls.p), sizeof(uint32_t))};
	json_t *functions = json_array();
	for (uint32_t node = 0; node < calls.count; node++) {
		function_id function = call_tree_function(&calls, node);
		if (!made.function_ids[function]) {
			made.function_ids[function] = (uint32_t) json_array_size(functions);
			json_array_append_new(functions, function_json(calls.p, function));
		}
	}
	char *filters = filter_describe(only);
	made.payload = json_pack("{ss so so s[] s[]}", "type", types[type].name, "filters", json_string_nocheck(filters),
		"functions", functions, "coarsened", "columns");
	free(filters);
	PAGE_COLUMN(&made, "stack", "up", node, calls.count, node - calls.items[node].parent);
	PAGE_COLUMN(&made, "stack", "function", node, calls.count, made.function_ids[call_tree_function(&calls, node)]);
	PAGE_COLUMN(&made, "stack", "line", node, calls.count, profile_frame_at(calls.p, calls.items[node].frame)->line);
	return made;
}

void page_set(page *to, const char *member, json_t *value)
{
	json_object_set_new(to->payload, member, value);
}

void page_note(page *to, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	json_array_append_new(json_object_get(to->payload, "coarsened"), json_vsprintf(format, arguments));
	va_end(arguments);
}

json_t *page_type_json(profile_type type)
{
	return json_pack("{ss ss ss ss sb sb}", "id", types[type].name, "label", types[type].button, "meaning",
		types[type].title, "unit", type_unit_name(type), "level", type_is_level(type), "paths", type == TYPE_RETAINED);
}

json_t *page_overview_json(overview lines)
{
	json_t *list = json_array();
	ARRAY_EACH (line, lines) {
		json_array_append_new(list, json_pack("[so]", line->label, json_string_nocheck(line->text)));
		free(line->text);
	}
	ARRAY_FREE(lines);
	return list;
}

void page_number(page *to, int64_t number)
{
	varint_add(&to->numbers, number > 0 ? (uint64_t) number : 0);
	to->column_length++;
}

void page_end_column(page *to, const char *table, const char *field)
{
	json_array_append_new(
		json_object_get(to->payload, "columns"), json_pack("[s++ I]", table, ".", field, INT(to->column_length)));
	to->column_length = 0;
}

static void add_base64(buffer *to, const unsigned char *bytes, size_t length)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < length; at += 3) {
		size_t left = length - at;
		uint32_t group =
			(uint32_t) bytes[at] << 16 | (left > 1 ? bytes[at + 1] << 8 : 0) | (left > 2 ? bytes[at + 2] : 0);
		for (size_t i = 0; i < 4; i++) {
			buffer_add_byte(to, i <= left ? digits[group >> (18 - 6 * i) & 63] : '=');
		}
	}
}

/* Spells out control characters, as the terminal does. */
static void make_texts_safe(json_t *value) /* NOLINT(misc-no-recursion): the payload is shallow */
{
	if (json_is_string(value)) {
		buffer safe = {0};
		text_add_safe(&safe, json_string_value(value));
		json_string_set_nocheck(value, safe.data);
		buffer_free(&safe);
	}
	for (size_t i = 0; i < json_array_size(value); i++) {
		make_texts_safe(json_array_get(value, i));
	}
	for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
		make_texts_safe(json_object_iter_value(at));
	}
}

/* With a `<`, a text could end the script element. */
static int add_to_script(const char *text, size_t length, void *script)
{
	const char *end = text + length;
	for (const char *at; (at = memchr(text, '<', (size_t) (end - text))); text = at + 1) {
		buffer_printf(script, "%.*s\\u003c", (int) (at - text), text);
	}
	buffer_add(script, text, (size_t) (end - text));
	return 0;
}

/* The caller frees it. */
static buffer script_of(json_t *value)
{
	buffer script = {0};
	make_texts_safe(value);
	json_dump_callback(value, add_to_script, &script, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
	return script;
}

size_t page_size_of(json_t *value)
{
	buffer script = script_of(value);
	free(script.data);
	return script.length;
}

size_t page_render(page *of, page_form form)
{
	uLongf length = compressBound(of->numbers.length);
	Bytef *compressed = memory_alloc(length, 1);
	buffer payload = script_of(of->payload), columns = {0};
	int level = form == PAGE_LIVE ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION;
	if (compress2(compressed, &length, (const Bytef *) buffer_text(&of->numbers), of->numbers.length, level) != Z_OK) {
		message_die("out of memory");
	}
	add_base64(&columns, compressed, length);
	buffer_truncate(&of->text, 0);
	if (form == PAGE_LIVE) {
		buffer_printf(&of->text, "{\"payload\":%s,\"numbers\":\"%s\"}\n", payload.data, columns.data);
	} else {
		buffer_printf(&of->text, PAGE_TEMPLATE(OFFLINE_POLICY, ""), viewer_styles,
			"This Sonde report needs JavaScript. It makes no network request.", payload.data, columns.data,
			viewer_script);
	}
	free(compressed);
	buffer_free(&payload);
	buffer_free(&columns);
	return of->text.length;
}

buffer page_live_viewer(const char *nonce)
{
	buffer text = {0};
	buffer_printf(&text, PAGE_TEMPLATE("", " nonce=\"%s\""), viewer_styles, "Sonde's viewer needs JavaScript.",
		"{\"mode\":\"live\"}", "", nonce, viewer_script);
	return text;
}

bool page_write(const page *of, const char *path)
{
	output file;
	if (!output_open(&file, path)) {
		return false;
	}
	fwrite(of->text.data, 1, of->text.length, file.stream);
	return output_commit(&file);
}

void page_free(page *of)
{
	call_tree_free(&of->calls);
	free(of->function_ids);
	json_decref(of->payload);
	buffer_free(&of->numbers);
	buffer_free(&of->text);
}
