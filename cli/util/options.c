#include "util/options.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "util/memory.h"
#include "util/message.h"
#include "util/text.h"
#include "util/units.h"

static const char *current_help = "";

void options_set_help(const char *help)
{
	current_help = help;
}

/* The word that getopt will look at next. After a fault, each C library leaves optind and argv in another state. */
static const char *next_option_word(int argc, char **argv)
{
	for (int at = optind; at < argc; at++) {
		if (argv[at][0] == '-' && argv[at][1]) {
			return argv[at];
		}
	}
	return "";
}

int options_next(int argc, char **argv, const char *letters, const struct option *words)
{
	bool in_order = *letters == '+';
	char quiet[128];
	snprintf(quiet, sizeof(quiet), "%s:%s", in_order ? "+" : "", letters + in_order);
	const char *word = next_option_word(argc, argv);
	int option = getopt_long(argc, argv, quiet, words, NULL);
	if (option != '?' && option != ':') {
		return option;
	}

	int length = (int) strcspn(word, "=");
	if (option == ':') {
		message_usage("%s needs a value", word);
	}
	if (strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0) {
		fputs(current_help, stdout);
		exit(STATUS_OK);
	}
	if (optopt && text_starts_with(word, "--")) {
		message_usage("%.*s takes no value", length, word);
	}
	for (; words->name; words++) {
		if (strlen(words->name) + 1 == (size_t) length && text_starts_with(word + 1, words->name)) {
			message_usage("unknown option '%.*s'; type --%s, with two dashes", length, word, words->name);
		}
	}
	/* Without its value, which may be a secret. */
	message_usage("unknown option '%.*s'", length, word);
}

int64_t options_integer(const char *name, const char *text, int64_t least, int64_t most)
{
	char *end;
	errno = 0;
	int64_t value = strtoll(text, &end, 10);
	if (errno || end == text || end[strspn(end, " \t\r\n")] || value < least || value > most) {
		message_usage("%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", name, least, most, text);
	}
	return value;
}

size_t options_rows(const char *text)
{
	return (size_t) options_integer("-n", text, 1, 1000000);
}

int64_t options_duration(const char *name, const char *text)
{
	int64_t duration;
	if (!units_parse_duration(text, &duration)) {
		message_usage("%s takes " UNITS_DURATION_FORMS ", not '%s'", name, text);
	}
	return duration;
}
