#include "output/page/extent.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "util/memory.h"

/* Of strings inside strings, as in "{$a["{$b}"]}". */
#define NESTING_MAX 16

/* A word, a whole string, or an operator. Its length is 0 at the end of the text. */
typedef struct {
	const char *start;
	size_t length;
} token;

static token next_token(const char *at, int nesting);

static const char *end_of(token of)
{
	return of.start + of.length;
}

static bool is(token candidate, const char *text)
{
	return candidate.length == strlen(text) && strncasecmp(candidate.start, text, candidate.length) == 0;
}

static bool is_one_of(token candidate, const char *characters)
{
	return candidate.length == 1 && strchr(characters, *candidate.start);
}

static bool is_word_byte(char byte)
{
	return (unsigned char) byte >= 0x80 || byte == '_' || isalnum((unsigned char) byte);
}

static const char *skip_word(const char *at)
{
	while (is_word_byte(*at)) {
		at++;
	}
	return at;
}

static const char *skip_past(const char *at, const char *mark)
{
	const char *found = strstr(at, mark);
	return found ? found + strlen(mark) : at + strlen(at);
}

/* Skips the text outside PHP's tags. */
static const char *skip_markup(const char *at)
{
	do {
		at = skip_past(at, "<?");
	} while (strncmp(at, "xml", 3) == 0);
	return at;
}

static const char *skip_blanks_and_comments(const char *at)
{
	for (;;) {
		at += strspn(at, " \t\r\n");
		if (at[0] == '/' && at[1] == '*') {
			at = skip_past(at + 2, "*/");
		} else if ((at[0] == '/' && at[1] == '/') || (at[0] == '#' && at[1] != '[')) {
			while (*at && *at != '\n' && !(at[0] == '?' && at[1] == '>')) {
				at++;
			}
		} else {
			return at;
		}
	}
}

/* NOLINTBEGIN(misc-no-recursion): strings hold code, to a depth of NESTING_MAX. */
static const char *skip_interpolation(const char *at, int nesting)
{
	if (nesting == NESTING_MAX) {
		return at + strlen(at);
	}
	int depth = 0;
	token next = {at, 0};
	do {
		next = next_token(end_of(next), nesting + 1);
		depth += is(next, "{") - is(next, "}");
	} while (depth > 0 && next.length > 0);
	return end_of(next);
}

static const char *skip_string(const char *at, int nesting)
{
	char quote = *at++;
	while (*at && *at != quote) {
		if (quote != '\'' && ((at[0] == '{' && at[1] == '$') || (at[0] == '$' && at[1] == '{'))) {
			at = skip_interpolation(strchr(at, '{'), nesting);
		} else {
			at += at[0] == '\\' && at[1] ? 2 : 1;
		}
	}
	return *at ? at + 1 : at;
}

static const char *skip_heredoc(const char *at)
{
	const char *label = at + strspn(at, "< \t'\"");
	size_t length = (size_t) (skip_word(label) - label);
	do {
		at = skip_past(at, "\n");
		at += strspn(at, " \t");
	} while (*at && (strncmp(at, label, length) != 0 || is_word_byte(at[length])));
	return skip_word(at);
}

static token next_token(const char *at, int nesting)
{
	static const char *const operators[] = {"?->", "->", "::", "??", "=>"};
	at = skip_blanks_and_comments(at);
	const char *end = *at ? at + 1 : at;
	if (*at == '\'' || *at == '"' || *at == '`') {
		end = skip_string(at, nesting);
	} else if (*at == '$' || is_word_byte(*at)) {
		end = skip_word(at + 1);
	} else if (strncmp(at, "<<<", 3) == 0) {
		end = skip_heredoc(at);
	} else if (strncmp(at, "?>", 2) == 0) {
		end = skip_markup(at);
	} else {
		for (size_t i = 0; i < COUNT_OF(operators); i++) {
			end = strncmp(at, operators[i], strlen(operators[i])) == 0 ? at + strlen(operators[i]) : end;
		}
	}
	return (token){at, (size_t) (end - at)};
}
/* NOLINTEND(misc-no-recursion) */

static token after(token previous)
{
	return next_token(end_of(previous), 0);
}

/* The end of the body in braces, or NULL. */
static const char *end_of_function(token keyword)
{
	int depth = 0;
	for (token next = after(keyword); next.length > 0 && depth >= 0; next = after(next)) {
		depth += is_one_of(next, "([{") - is_one_of(next, ")]}");
		if (depth == 0 && is_one_of(next, "};")) {
			return is(next, "}") ? end_of(next) : NULL;
		}
	}
	return NULL;
}

/* The end of the expression after the arrow, or NULL. */
static const char *end_of_arrow_function(token keyword)
{
	int depth = 0;
	int open_conditions = 0;
	bool in_body = false;
	for (token last = keyword, next = after(last); next.length > 0; last = next, next = after(next)) {
		if (depth == 0) {
			open_conditions += in_body ? is(next, "?") - is(next, ":") : 0;
			in_body = in_body || is(next, "=>");
			if (is_one_of(next, ",;)]}") || open_conditions < 0 || strncmp(next.start, "?>", 2) == 0) {
				return in_body ? end_of(last) : NULL;
			}
		}
		depth += is_one_of(next, "([{") - is_one_of(next, ")]}");
	}
	return NULL;
}

static bool declares(token previous, token keyword, const char *name)
{
	if (!(is(keyword, "function") || is(keyword, "fn")) || is(previous, "->") || is(previous, "?->") ||
		is(previous, "::")) {
		return false;
	}
	token next = after(keyword);
	return is(is(next, "&") ? after(next) : next, name ? name : "(");
}

bool extent_find(const char *text, uint32_t line, const char *name, text_extent *extent)
{
	const char *line_start = text;
	for (uint32_t at = 1; at < line && *line_start; at++) {
		line_start = skip_past(line_start, "\n");
	}
	const char *line_end = skip_past(line_start, "\n");

	token previous = {skip_markup(text), 0};
	for (token next = after(previous); next.length > 0 && next.start < line_end; previous = next, next = after(next)) {
		if (next.start >= line_start && declares(previous, next, name)) {
			*extent = (text_extent){next.start, is(next, "fn") ? end_of_arrow_function(next) : end_of_function(next)};
			return extent->end != NULL;
		}
	}
	return false;
}
