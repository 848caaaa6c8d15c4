#include "output/terminal/screen.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/memory.h"
#include "util/text.h"

#define BOUNDLESS ((size_t) INT32_MAX)
#define WIDTH_MIN 20
#define PARAGRAPH_WIDTH_MAX 120
#define LABEL_WIDTH 10

static const char *variable(const char *name)
{
	const char *value = getenv(name);
	return value ? value : "";
}

static screen screen_like(int descriptor)
{
	screen out = {.width = BOUNDLESS, .height = BOUNDLESS};
	struct winsize size;
	long columns = strtol(variable("COLUMNS"), NULL, 10);
	if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col && size.ws_row) {
		out.width = size.ws_col;
		out.height = size.ws_row;
	} else if (isatty(descriptor)) {
		out.width = columns > 0 ? BOUNDLESS : 80;
		out.height = 24;
	}
	if (columns > 0 && (size_t) columns < out.width) {
		out.width = (size_t) columns;
	}
	out.width = out.width < WIDTH_MIN ? WIDTH_MIN : out.width;
	out.colour = isatty(descriptor) && !*variable("NO_COLOR") && strcmp(variable("TERM"), "dumb") != 0;
	return out;
}

screen screen_open(void)
{
	return screen_like(STDOUT_FILENO);
}

screen screen_open_errors(void)
{
	return screen_like(STDERR_FILENO);
}

void screen_flush(screen *out)
{
	fputs(buffer_text(&out->text), stdout);
	buffer_free(&out->text);
}

size_t screen_add(screen *out, screen_style style, const char *text, size_t width)
{
	static const char *const codes[] = {
		[STYLE_BOLD] = "1", [STYLE_DIM] = "2", [STYLE_WARNING] = "33", [STYLE_BAD] = "31", [STYLE_GOOD] = "32"};
	bool styled = out->colour && style != STYLE_PLAIN && *text;
	if (styled) {
		buffer_printf(&out->text, "\033[%sm", codes[style]);
	}
	size_t used = text_add_fitted(&out->text, text, width);
	if (styled) {
		buffer_add_text(&out->text, "\033[0m");
	}
	return used;
}

size_t screen_add_statement(screen *out, screen_style style, const char *text, size_t width)
{
	buffer cut = {0};
	text_add_statement(&cut, text, width);
	size_t used = screen_add(out, style, buffer_text(&cut), width);
	buffer_free(&cut);
	return used;
}

void screen_pad(screen *out, size_t columns)
{
	memset(buffer_extend(&out->text, columns), ' ', columns);
}

void screen_add_wrapped(screen *out, screen_style style, size_t indent, const char *text)
{
	char *words = memory_strdup(text);
	size_t room = (out->width < PARAGRAPH_WIDTH_MAX ? out->width : PARAGRAPH_WIDTH_MAX) - indent, used = 0;
	buffer line = {0};
	for (char *rest, *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
		size_t width = text_width(word);
		if (used && used + 1 + width > room) {
			screen_add(out, style, line.data, out->width - indent);
			buffer_add_byte(&out->text, '\n');
			screen_pad(out, indent);
			buffer_truncate(&line, 0);
			used = 0;
		}
		buffer_printf(&line, "%s%s", used ? " " : "", word);
		used += width + (used > 0);
	}
	screen_add(out, style, buffer_text(&line), out->width - indent);
	buffer_add_byte(&out->text, '\n');
	buffer_free(&line);
	free(words);
}

/* One character, or a backslash outside quotes with the one after it. Follows the quotes. */
static size_t shell_step(const char *at, bool *quoted)
{
	size_t length = 1 + (!*quoted && *at == '\\' && at[1]);
	*quoted ^= *at == '\'';
	while ((at[length] & 0xC0) == 0x80) {
		length++;
	}
	return length;
}

static size_t width_of_part(const char *text, size_t length)
{
	char *part = memory_printf("%.*s", (int) length, text);
	size_t width = text_width(part);
	free(part);
	return width;
}

static size_t width_of_word(const char *word)
{
	size_t length = 0;
	for (bool quoted = false; word[length] && (quoted || word[length] != ' ');) {
		length += shell_step(word + length, &quoted);
	}
	return width_of_part(word, length);
}

void screen_add_command(screen *out, size_t indent, const char *command)
{
	size_t column = indent, room = out->width - strlen(" \\");
	for (bool quoted = false; *command;) {
		bool was_quoted = quoted;
		size_t length = shell_step(command, &quoted), width = width_of_part(command, length);
		if (!was_quoted && *command == ' ' && column + 1 + width_of_word(command + 1) > room) {
			buffer_add_text(&out->text, " \\\n");
			screen_pad(out, column = indent);
			command++;
			continue;
		}
		if (column + width > room) {
			buffer_add_text(&out->text, was_quoted ? "'\\\n'" : "\\\n");
			column = was_quoted;
		}
		char *part = memory_printf("%.*s", (int) length, command);
		column += screen_add(out, STYLE_PLAIN, part, BOUNDLESS);
		free(part);
		command += length;
	}
	buffer_add_byte(&out->text, '\n');
}

void screen_heading(screen *out, const char *format, ...)
{
	buffer text = {0};
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&text, format, arguments);
	va_end(arguments);
	buffer_add_byte(&out->text, '\n');
	screen_add_wrapped(out, STYLE_BOLD, 0, text.data);
	buffer_free(&text);
}

void screen_paragraph(screen *out, const char *label, screen_style style, const char *format, ...)
{
	buffer text = {0};
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&text, format, arguments);
	va_end(arguments);
	if (label) {
		screen_pad(out, LABEL_WIDTH - screen_add(out, STYLE_BOLD, label, LABEL_WIDTH - 1));
	}
	screen_add_wrapped(out, style, label ? LABEL_WIDTH : 0, text.data);
	buffer_free(&text);
}
