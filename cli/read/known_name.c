#include "read/known_name.h"

#include <string.h>

#include "util/buffer.h"
#include "util/text.h"

/* A pattern with the x flag may be laid out over many lines. */
static void add_on_one_line(buffer *to, const char *text)
{
	while (*text) {
		size_t spaces = strspn(text, " \t\r\n");
		size_t length = spaces ? spaces : strcspn(text, " \t\r\n");
		bool breaks = memchr(text, '\n', length);
		buffer_add(to, breaks ? " " : text, breaks ? 1 : length);
		text += length;
	}
}

static string_id with_argument(profile *p, string_id name, string_id argument)
{
	buffer text = {0};
	buffer_printf(&text, "%s(", profile_string(p, name));
	add_on_one_line(&text, profile_string(p, argument));
	buffer_add_byte(&text, ')');
	string_id id = profile_add_string(p, buffer_text(&text));
	buffer_free(&text);
	return id;
}

/* Blocks and macros are written as Twig's own profiler writes them. */
static string_id template_name(profile *p, const profile_function *function, string_id template)
{
	const char *name = profile_string(p, function->short_name);
	bool is_twig = text_starts_with(profile_string(p, function->class_name), SONDE_TWIG_CLASS);
	if (function->kind == SONDE_FUNCTION_FILE || (is_twig && strcmp(name, "doDisplay") == 0)) {
		return template;
	}
	buffer text = {0};
	buffer_printf(&text, "%s::", profile_string(p, template));
	if (is_twig && (text_starts_with(name, "block_") || text_starts_with(name, "macro_"))) {
		int length = (int) strcspn(name, "_");
		buffer_printf(&text, "%.*s(%s)", length, name, name + length + 1);
	} else {
		buffer_add_text(&text, function->kind == SONDE_FUNCTION_CLOSURE ? "{closure}" : name);
	}
	string_id id = profile_add_string(p, buffer_text(&text));
	buffer_free(&text);
	return id;
}

void known_name_apply(profile *p, profile_function *function, const known_name *known)
{
	if (known->template) {
		string_id name = template_name(p, function, known->template);
		*function = (profile_function){
			.name = name,
			.short_name = name,
			.file = known->template_file ? known->template_file : known->template,
			.line = known->template_line,
			.kind = SONDE_FUNCTION_USER,
			.plain_name = function->name,
			.compiled_file = function->file ? function->file : function->name,
			.checksum = known->checksum,
		};
	} else if (known->argument) {
		function->plain_name = function->name;
		function->name = with_argument(p, function->name, known->argument);
		function->short_name = with_argument(p, function->short_name, known->argument);
	}
}
