#include "util/text.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

#include "util/memory.h"

/* One character of a text, or one byte that starts none. */
typedef struct {
	size_t length;
	wchar_t code;
	bool valid;
} character;

#define ESCAPE_WIDTH 4

void text_init(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
}

static character next_character(const char *at, const char *end)
{
	if ((unsigned char) *at < 0x80) {
		return (character){1, *at, *at != '\0'};
	}
	wchar_t code;
	size_t length = mbrtowc(&code, at, (size_t) (end - at), &(mbstate_t){0});
	return length <= 4 && code <= 0x10FFFF ? (character){length, code, true} : (character){1, 0, false};
}

static bool is_safe(character c)
{
	bool control = c.code < 0x20 || (c.code >= 0x7F && c.code < 0xA0);
	bool reorders = (c.code >= 0x2028 && c.code <= 0x202E) || (c.code >= 0x2066 && c.code <= 0x2069);
	return c.valid && !control && !reorders;
}

static size_t width_of(character c)
{
	if (!is_safe(c)) {
		return c.length * ESCAPE_WIDTH;
	}
	int width = wcwidth(c.code);
	return width < 0 ? 1 : (size_t) width;
}

static void add_character(buffer *to, const char *at, character c, bool as_is)
{
	if (as_is) {
		buffer_add(to, at, c.length);
		return;
	}
	for (size_t i = 0; i < c.length; i++) {
		buffer_printf(to, "\\x%02X", (unsigned char) at[i]);
	}
}

static void add_escaped(buffer *to, const char *at, const char *end, bool only_invalid)
{
	const char *kept = at;
	while (at < end) {
		character c = next_character(at, end);
		if (only_invalid ? !c.valid : !is_safe(c)) {
			buffer_add(to, kept, (size_t) (at - kept));
			add_character(to, at, c, false);
			kept = at + c.length;
		}
		at += c.length;
	}
	buffer_add(to, kept, (size_t) (end - kept));
}

void text_add_repaired(buffer *to, const void *bytes, size_t length)
{
	add_escaped(to, bytes, (const char *) bytes + length, true);
}

void text_add_safe(buffer *to, const char *text)
{
	add_escaped(to, text, strchr(text, '\0'), false);
}

void text_print(FILE *to, const char *text)
{
	buffer safe = {0};
	text_add_safe(&safe, text);
	fwrite(safe.data, 1, safe.length, to);
	buffer_free(&safe);
}

size_t text_width(const char *text)
{
	size_t width = 0;
	for (const char *end = strchr(text, '\0'); text < end;) {
		character c = next_character(text, end);
		width += width_of(c);
		text += c.length;
	}
	return width;
}

/* With up to `head` columns before the ellipsis, which must be fewer than `width`. */
static size_t text_add_cut(buffer *to, const char *text, size_t width, size_t head)
{
	size_t whole = text_width(text);
	if (whole <= width) {
		text_add_safe(to, text);
		return whole;
	}
	if (!width) {
		return 0;
	}
	size_t tail = width - 1 - head;
	size_t column = 0, used = 0;
	bool cut = false;
	for (const char *end = strchr(text, '\0'); text < end;) {
		character c = next_character(text, end);
		size_t columns = width_of(c);
		if (column + columns <= head || (cut && whole - column <= tail)) {
			add_character(to, text, c, is_safe(c));
			used += columns;
		} else if (!cut) {
			buffer_add_text(to, "…");
			used++;
			cut = true;
		}
		column += columns;
		text += c.length;
	}
	return used;
}

size_t text_add_fitted(buffer *to, const char *text, size_t width)
{
	/* The end of a name or path says the most, so it gets the larger part. */
	return text_add_cut(to, text, width, width ? (width - 1) / 3 : 0);
}

void text_add_statement(buffer *to, const char *text, size_t width)
{
	const char *select = strcasestr(text, "SELECT "), *list = select ? select + strlen("SELECT ") : NULL;
	const char *from = list && text_width(text) > width ? strcasestr(list, " FROM ") : NULL;
	char *brief = from && from - list > 1 ? memory_printf("%.*s…%s", (int) (list - text), text, from) : NULL;
	text_add_cut(to, brief ? brief : text, width, width * 3 / 4);
	free(brief);
}

void text_add_shell_word(buffer *to, const char *text)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
	if (*text && !text[strspn(text, plain)]) {
		buffer_add_text(to, text);
		return;
	}
	buffer_add_byte(to, '\'');
	for (; *text; text++) {
		if (*text == '\'') {
			buffer_add_text(to, "'\\''");
		} else {
			buffer_add_byte(to, *text);
		}
	}
	buffer_add_byte(to, '\'');
}

void text_add_hex(buffer *to, const void *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		buffer_printf(to, "%02x", ((const unsigned char *) bytes)[i]);
	}
}

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), wanted = strlen(suffix);
	return length >= wanted && strcmp(text + length - wanted, suffix) == 0;
}
