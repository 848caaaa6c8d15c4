#include "store/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

#include "util/message.h"

struct pattern {
	const char *plain;
	bool tries_file;
	pcre2_code *code; /* NULL for a PHP name that is no valid expression */
	pcre2_match_data *match;
};

static bool is_namespaced_name(const char *text)
{
	return strchr(text, '\\') && !strpbrk(text, "()[]|*+?^$");
}

pattern *pattern_new(const char *name, const char *text)
{
	if (!*text) {
		message_usage("%s needs a pattern, not an empty text", name);
	}
	int error;
	PCRE2_SIZE offset;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR) text, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &error, &offset, NULL);
	if (!code && !is_namespaced_name(text)) {
		PCRE2_UCHAR reason[256];
		pcre2_get_error_message(error, reason, sizeof(reason));
		message_usage("%s '%s' is no regular expression: %s at offset %zu", name, text, (char *) reason, offset);
	}
	pattern *wanted = memory_alloc(1, sizeof(*wanted));
	/* PHP source writes \App\Cart, and its names have no leading backslash. */
	bool qualified = text[0] == '\\' && text[1] && strchr(text + 2, '\\');
	*wanted = (pattern){text + qualified, strchr(text, '/'), code, pcre2_match_data_create(1, NULL)};
	return wanted;
}

static bool matches_text(pattern *wanted, const char *text)
{
	return strstr(text, wanted->plain) ||
		(wanted->code &&
			pcre2_match(wanted->code, (PCRE2_SPTR) text, PCRE2_ZERO_TERMINATED, 0, 0, wanted->match, NULL) >= 0);
}

bool pattern_matches(pattern *wanted, const profile *p, function_id function)
{
	const profile_function *fields = profile_function_at(p, function);
	return matches_text(wanted, profile_string(p, fields->name)) ||
		(wanted->tries_file && fields->file && matches_text(wanted, profile_string(p, fields->file)));
}

void pattern_free(pattern *wanted)
{
	if (wanted) {
		pcre2_match_data_free(wanted->match);
		pcre2_code_free(wanted->code);
		free(wanted);
	}
}
