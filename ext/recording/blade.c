#include "blade.h"
#include "escapes.h"
#include "file_name.h"
#include "fold.h"

#define PATH_START "<?php /**PATH "
#define PATH_END " ENDPATH**/ ?>"
/* The bytes that matching one view may compare. */
#define WORK_MAX (8 << 20)

typedef struct sonde_blade_line line;

static bool ends_with(const char *start, const char *end, const char *what)
{
	return (size_t) (end - start) >= strlen(what) && memcmp(end - strlen(what), what, strlen(what)) == 0;
}

bool sonde_blade_may_be_view(sonde_text path)
{
	sonde_text name = sonde_base_name(path);
	size_t digits = 0;

	while (digits < name.length &&
		(sonde_is_digit(name.bytes[digits]) || (name.bytes[digits] >= 'a' && name.bytes[digits] <= 'f'))) {
		digits++;
	}
	return (digits == 32 || digits == 40) &&
		sonde_text_equals(sonde_text_between(name.bytes + digits, name.bytes + name.length), sonde_text_of(".php"));
}

/* What follows the last `mark`, or NULL. */
static const char *after_last(const char *from, const char *end, const char *mark)
{
	const char *last = NULL;

	while ((from = sonde_find(from, end, mark))) {
		last = ++from + strlen(mark) - 1;
	}
	return last;
}

sonde_text sonde_blade_source_path(sonde_text compiled)
{
	const char *end = compiled.bytes + compiled.length;

	if (!ends_with(compiled.bytes, end, PATH_END)) {
		return sonde_text_of(NULL);
	}
	end -= strlen(PATH_END);
	const char *start = after_last(compiled.bytes, end, PATH_START);
	bool is_view = start && end - start < SONDE_STRING_MAX && ends_with(start, end, ".blade.php");
	return is_view ? sonde_text_between(start, end) : sonde_text_of(NULL);
}

sonde_text sonde_blade_name(sonde_text source_path)
{
	const char *end = source_path.bytes + source_path.length, *start = after_last(source_path.bytes, end, "/views/");

	return start ? sonde_text_between(start, end) : sonde_base_name(source_path);
}

static void blank_comments(char *text, size_t length)
{
	const char *end = text + length, *open, *close;

	for (char *at = text; (open = sonde_find(at, end, "{{--")) && (close = sonde_find(open + 4, end, "--}}"));) {
		for (at += open - at; at < close + 4; at++) {
			*at = *at == '\n' ? '\n' : ' ';
		}
	}
}

static bool is_in_word(char byte)
{
	return sonde_is_letter(byte) || sonde_is_digit(byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

/* Takes the next word off the text; it is empty at the end. Blade replaces the names of directives and components. */
static sonde_text next_word(sonde_text *text)
{
	const char *at = text->bytes, *end = at + text->length;

	while (at < end && !is_in_word(*at)) {
		bool is_tag = end - at > 2 && (*at == '<' || *at == '/') && at[1] == 'x' && at[2] == '-';
		bool is_name = *at++ == '@' || is_tag;
		while (is_name && at < end && (is_in_word(*at) || (is_tag && (*at == '-' || *at == '.' || *at == ':')))) {
			at++;
		}
	}
	const char *start = at;
	while (at < end && is_in_word(*at)) {
		at++;
	}
	*text = sonde_text_between(at, end);
	return sonde_text_between(start, at);
}

/* Lines of mere markup repeat too often to tell anything. @extends moves to the end, so it is out of order. Returns the
 * count, or 0 if there are too many. */
static int list_code(line *lines, sonde_text text)
{
	const char *at = text.bytes, *end = at + text.length;
	int count = 0;

	for (uint32_t number = 1; at < end; number++) {
		const char *stop = memchr(at, '\n', end - at);
		sonde_text whole = sonde_text_between(at, stop ? stop : end), rest = whole, word;
		uint64_t words = 0;
		at = stop ? stop + 1 : end;
		if ((!memchr(whole.bytes, '$', whole.length) && !memchr(whole.bytes, '(', whole.length)) ||
			sonde_find(whole.bytes, at, "@extends")) {
			continue;
		}
		while ((word = next_word(&rest)).length) {
			words |= (uint64_t) 1 << sonde_hash(0, word) % 64;
		}
		if (count == SONDE_BLADE_LINES_MAX || number >= UINT16_MAX) {
			return 0;
		}
		lines[count] = (line){whole, words, number, -1};
		count += words != 0;
	}
	return count;
}

/* Blade puts code around a line's words, but keeps them all, in their order. */
static bool may_become(const line *source, const line *compiled, int64_t *work)
{
	if ((source->words & ~compiled->words) || (*work += (int64_t) compiled->text.length) > WORK_MAX) {
		return false;
	}
	sonde_text wanted = source->text, offered = compiled->text, word = next_word(&wanted);
	for (sonde_text other; word.length && (other = next_word(&offered)).length;) {
		word = sonde_text_equals(word, other) ? next_word(&wanted) : word;
	}
	return !word.length;
}

/* Lines keep their order. So matching from the top gives each its earliest possible place, and matching from the bottom
 * its latest. Where the two agree there is no other. */
size_t sonde_blade_match_lines(sonde_blade_match *match, char *source, size_t source_length, sonde_text compiled)
{
	blank_comments(source, source_length);
	int sources = list_code(match->source, (sonde_text){source, source_length});
	int outputs = list_code(match->compiled, compiled);
	int64_t work = 0;
	size_t count = 0;

	for (int i = 0, from = 0; i < sources; i++) {
		int at = from;
		while (at < outputs && !may_become(&match->source[i], &match->compiled[at], &work)) {
			at++;
		}
		if (at < outputs) {
			match->source[i].earliest = (int16_t) at;
			from = at + 1;
		}
	}
	for (int i = sources - 1, from = outputs - 1; i >= 0; i--) {
		int at = from;
		while (at >= 0 && !may_become(&match->source[i], &match->compiled[at], &work)) {
			at--;
		}
		from = at >= 0 ? at - 1 : from;
		if (at >= 0 && at == match->source[i].earliest) {
			uint16_t number = match->compiled[at].number;
			match->pairs[count++] = (sonde_line_pair){number + 1, 0};
			match->pairs[count++] = (sonde_line_pair){number, match->source[i].number};
		}
	}
	return work > WORK_MAX ? 0 : count;
}
