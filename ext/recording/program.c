/* A word is taken for a program only where the shell must read it so. Any doubt ends the reading. */
#include "program.h"
#include "escapes.h"
#include "file_name.h"

#define COMMAND_MAX 4096

/* Programs that run another. Options are letters, and one that is not listed may take a value. */
static const struct launcher {
	const char *name, *flags, *options_with_value;
	size_t operands;
} launchers[] = {
	{"command", "p", "", 0},
	{"env", "i", "uC", 0},
	{"exec", "", "", 0},
	{"nice", "", "n", 0},
	{"nohup", "", "", 0},
	{"setsid", "fw", "", 0},
	{"sudo", "EHSn", "gu", 0},
	{"timeout", "", "ks", 1},
};

/* Commands that only prepare for the next, if there is one. */
static const char *const preparations[] = {"cd", "echo", "export", "printf", "set", "ulimit", "umask", NULL};
static const char *const keywords[] = {".", "case", "eval", "for", "if", "source", "until", "while", NULL};

typedef struct {
	const char *at, *end;
	sonde_draft unquoted;
	bool is_unclear;
} reader;

static bool is_listed(sonde_text word, const char *const *list)
{
	while (*list && !sonde_text_equals(word, sonde_text_of(*list))) {
		list++;
	}
	return *list != NULL;
}

static bool is_assignment(sonde_text word)
{
	size_t at = 0;

	while (at < word.length &&
		(sonde_is_letter(word.bytes[at]) || sonde_is_digit(word.bytes[at]) || word.bytes[at] == '_')) {
		at++;
	}
	return at > 0 && at < word.length && word.bytes[at] == '=';
}

static const struct launcher *find_launcher(sonde_text name)
{
	for (size_t i = 0; i < SONDE_COUNT(launchers); i++) {
		if (sonde_text_equals(name, sonde_text_of(launchers[i].name))) {
			return &launchers[i];
		}
	}
	return NULL;
}

/* The place of the program's word, which is `count` or more if there is none to be sure of. */
static size_t find_program(const sonde_text *words, size_t count)
{
	size_t at = 0;

	while (at < count) {
		if (is_assignment(words[at])) {
			at++;
			continue;
		}
		const struct launcher *launcher = find_launcher(sonde_base_name(words[at]));
		if (!launcher) {
			break;
		}
		for (at++; at < count && words[at].length > 0 && words[at].bytes[0] == '-'; at++) {
			char letter = words[at].length == 2 ? words[at].bytes[1] : '\0';
			if (sonde_is_one_of(letter, launcher->options_with_value)) {
				at++;
			} else if (letter != '-' && !sonde_is_one_of(letter, launcher->flags)) {
				return count;
			}
		}
		at += launcher->operands;
	}
	return at;
}

static void add_name(sonde_draft *draft, sonde_text word)
{
	sonde_text name = sonde_base_name(word);
	/* To env, sudo and bash, more words are assignments than to sh. */
	bool is_plain = name.length > 0 && !is_listed(name, keywords) && !memchr(word.bytes, '$', word.length) &&
		!memchr(word.bytes, '=', word.length);

	for (size_t i = 0; i < name.length; i++) {
		char c = name.bytes[i];
		is_plain &= sonde_is_letter(c) || sonde_is_digit(c) || sonde_is_one_of(c, "._+-");
	}
	sonde_fold_segment(draft, is_plain ? name : sonde_text_of("sh"), SONDE_FOLD_IDS);
}

void sonde_program_of_words(sonde_draft *draft, const sonde_text *words, size_t count)
{
	size_t at = find_program(words, count);

	add_name(draft, at < count ? words[at] : sonde_text_of(""));
}

/* Substitutions have quotes of their own, so their end is not looked for. */
static bool starts_substitution(const reader *line, char quote)
{
	const char *next = line->at + 1;

	return *line->at == '`' || (*line->at == '$' && next < line->end && sonde_is_one_of(*next, quote ? "({[" : "({['"));
}

static sonde_text read_word(reader *line)
{
	const char *start = line->unquoted.at;
	char quote = '\0';

	for (; line->at < line->end && (quote || !sonde_is_one_of(*line->at, " \t\n;&|<>()")); line->at++) {
		char c = *line->at;
		if (quote != '\'' && starts_substitution(line, quote)) {
			line->is_unclear = true;
			break;
		}
		if (quote ? c == quote : c == '\'' || c == '"') {
			quote = quote ? '\0' : c;
		} else if (c == '\\' && quote != '\'' && line->at + 1 < line->end) {
			line->is_unclear |= *++line->at == '\n';
			sonde_draft_add(&line->unquoted, (sonde_text){line->at, 1});
		} else {
			sonde_draft_add(&line->unquoted, (sonde_text){line->at, 1});
		}
	}
	line->is_unclear |= quote != '\0';
	return sonde_text_between(start, line->unquoted.at);
}

static void skip_any(reader *line, const char *set)
{
	while (line->at < line->end && sonde_is_one_of(*line->at, set)) {
		line->at++;
	}
}

/* Reads the words of one command, as far as they are clear. */
static size_t read_command(reader *line, sonde_text *words, bool is_cut)
{
	size_t count = 0;

	for (skip_any(line, " \t\n"); line->at < line->end && !sonde_is_one_of(*line->at, "\n;&|#");
		 skip_any(line, " \t")) {
		bool is_redirection = sonde_is_one_of(*line->at, "<>");
		if (is_redirection) {
			/* The lines after "<<" are data. */
			line->is_unclear |= line->end - line->at >= 2 && memcmp(line->at, "<<", 2) == 0;
			skip_any(line, "<>&|");
			skip_any(line, " \t");
		}
		line->is_unclear |= count == SONDE_PROGRAM_WORDS || (line->at < line->end && sonde_is_one_of(*line->at, "()#"));
		sonde_text word = read_word(line);
		line->is_unclear |= is_cut && line->at == line->end;
		if (line->is_unclear) {
			break;
		}
		bool is_descriptor = word.length == 1 && line->at < line->end && sonde_is_one_of(*line->at, "<>");
		if (!is_redirection && !(is_descriptor && sonde_is_digit(*word.bytes))) {
			words[count++] = word;
		}
	}
	return count;
}

void sonde_program_of_line(sonde_draft *draft, sonde_text text)
{
	char buffer[COMMAND_MAX];
	sonde_text words[SONDE_PROGRAM_WORDS];
	bool is_cut = text.length > COMMAND_MAX;
	reader line = {
		text.bytes, text.bytes + (is_cut ? COMMAND_MAX : text.length), {buffer, buffer + COMMAND_MAX}, false};

	for (;;) {
		size_t count = read_command(&line, words, is_cut), at = find_program(words, count);
		bool prepares = at < count ? is_listed(words[at], preparations) : count > 0 && is_assignment(words[0]);

		skip_any(&line, " \t\n;&|");
		if (prepares && line.is_unclear) {
			count = 0;
		} else if (prepares && line.at < line.end && *line.at != '#') {
			continue;
		}
		sonde_program_of_words(draft, words, count);
		return;
	}
}
