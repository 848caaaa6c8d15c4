#include "store/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <string.h>

#include "store/identity.h"
#include "util/message.h"
#include "util/text.h"

struct pattern {
	const char *text;
	ARRAY(char *) names; /* the parts between bars, as plain text */
	bool only_names; /* else they mean nothing, as in ^(get|put|set)$ */
	bool has_marker; /* or a step of a path */
	bool of_option;
	pcre2_code *code; /* NULL for names with a marker among them, and for PHP names that are no valid expression */
	pcre2_match_data *match;
};

static bool is_marker(const char *text)
{
	static const char *const markers[] = {SONDE_MARKER_TRUNCATED, SONDE_MARKER_GC, SONDE_MARKER_COMPILE,
		SONDE_MARKER_FIBER, SONDE_MARKER_ENGINE, SONDE_MARKER_UNSAMPLED, SONDE_MARKER_UNTRACKED, PROFILE_MARKER_HIDDEN,
		SONDE_MARKER_CODE, SONDE_MARKER_CALL_STACK, SONDE_MARKER_ENGINE_TABLES, SONDE_MARKER_CYCLES,
		SONDE_MARKER_UNEXPLAINED, SONDE_MARKER_OTHER_PATHS};
	for (size_t i = 0; i < COUNT_OF(markers); i++) {
		if (strcmp(text, markers[i]) == 0) {
			return true;
		}
	}
	return false;
}

/* As in do_action(init) or a.twig::block(body). What stands in the parentheses need not be valid in an expression. */
static bool is_call(const char *text)
{
	size_t length = strcspn(text, "()[]*+?^$|");
	return length > 0 && text[length] == '(' && text_ends_with(text, ")");
}

/* As in App\Prices::$seen, [] or ['sent']. As expressions, these are invalid, match nothing, or match nearly all. */
static bool is_step(const char *text)
{
	const char *dollar = strchr(text, '$');
	return (dollar && (isalpha((unsigned char) dollar[1]) || dollar[1] == '_') && !strpbrk(text, "*+?^") &&
			   !strstr(text, "\\$")) ||
		strcmp(text, "[]") == 0 || (text_starts_with(text, "['") && text_ends_with(text, "']"));
}

/* PHP source writes \App\Cart::total(), and a recording App\Cart::total. */
static void add_names(pattern *to, const char *text)
{
	for (size_t length; *text; text += length + (text[length] == '|')) {
		length = strcspn(text, "|");
		size_t skipped = text[0] == '\\' && length > 2 && memchr(text + 2, '\\', length - 2);
		char *name = memory_printf("%.*s", (int) (length - skipped), text + skipped);
		name[strlen(name) - (text_ends_with(name, "()") ? 2 : 0)] = '\0';
		/* A table writes $seen[] for the elements of the step $seen. */
		while (strchr(name, '$') && is_step(name) && text_ends_with(name, "[]")) {
			name[strlen(name) - 2] = '\0';
		}
		ARRAY_PUSH(to->names, name);
		bool literal = is_marker(name) || is_step(name);
		to->only_names = to->only_names && *name && (literal || is_call(name) || !strpbrk(name, "()[]*+?^$"));
		to->has_marker = to->has_marker || literal;
	}
}

pattern *pattern_new(const char *name, const char *text)
{
	if (!*text) {
		message_usage("%s needs a pattern, not an empty text", name);
	}
	pattern *wanted = memory_alloc(1, sizeof(*wanted));
	*wanted = (pattern){
		.text = text, .only_names = true, .of_option = *name == '-', .match = pcre2_match_data_create(1, NULL)};
	add_names(wanted, text);
	if (wanted->only_names && wanted->has_marker) {
		return wanted;
	}
	int error;
	PCRE2_SIZE offset;
	wanted->code = pcre2_compile((PCRE2_SPTR) text, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &error, &offset, NULL);
	if (!wanted->code && !is_call(text) && !(wanted->only_names && strchr(text, '\\'))) {
		PCRE2_UCHAR reason[256];
		pcre2_get_error_message(error, reason, sizeof(reason));
		message_usage("%s '%s' is no regular expression: %s at offset %zu", name, text, (char *) reason, offset);
	}
	return wanted;
}

static bool matches_text(pattern *wanted, const char *text)
{
	ARRAY_EACH (name, wanted->names) {
		if (wanted->only_names && strstr(text, *name)) {
			return true;
		}
	}
	return strstr(text, wanted->text) ||
		(wanted->code &&
			pcre2_match(wanted->code, (PCRE2_SPTR) text, PCRE2_ZERO_TERMINATED, 0, 0, wanted->match, NULL) >= 0);
}

bool pattern_matches_plainly(pattern *wanted, const profile *p, function_id function)
{
	const profile_function *fields = profile_function_at(p, function);
	string_id file = fields->compiled_file ? fields->compiled_file : fields->file;
	return matches_text(wanted, profile_plain_name(p, fields)) ||
		(file && strchr(wanted->text, '/') && matches_text(wanted, profile_string(p, file)));
}

bool pattern_matches(pattern *wanted, const profile *p, function_id function)
{
	const profile_function *fields = profile_function_at(p, function);
	bool has_path = fields->file && strchr(wanted->text, '/');
	if (pattern_matches_plainly(wanted, p, function)) {
		return true;
	}
	if (fields->plain_name && !wanted->of_option) {
		return false;
	}
	return (fields->plain_name && matches_text(wanted, profile_string(p, fields->name))) ||
		(has_path && fields->compiled_file && matches_text(wanted, profile_string(p, fields->file))) ||
		/* Filters run before the collisions are known, but users copy names from a report. */
		(strpbrk(wanted->text, has_path ? "{@ " : " ") && identity_could_contain(p, function, wanted->text));
}

void pattern_free(pattern *wanted)
{
	if (wanted) {
		ARRAY_EACH (name, wanted->names) {
			free(*name);
		}
		ARRAY_FREE(wanted->names);
		pcre2_match_data_free(wanted->match);
		pcre2_code_free(wanted->code);
		free(wanted);
	}
}
