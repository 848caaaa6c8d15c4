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

int options_next(int argc, char **argv, const char *letters, const struct option *words)
{
	bool in_order = *letters == '+';
	char quiet[128];
	snprintf(quiet, sizeof(quiet), "%s:%s", in_order ? "+" : "", letters + in_order);
	int option = getopt_long(argc, argv, quiet, words, NULL);
	if (option != '?' && option != ':') {
		return option;
	}

	const char *word = argv[optind - 1];
	if (option == ':') {
		message_usage("%s needs a value", word);
	}
	if (optopt == 'h' || strcmp(word, "--help") == 0) {
		fputs(current_help, stdout);
		exit(STATUS_OK);
	}
	if (!optopt) {
		message_usage("unknown option '%s'", word);
	}
	if (text_starts_with(word, "--") && strchr(word, '=')) {
		message_usage("%.*s takes no value", (int) strcspn(word, "="), word);
	}
	message_usage("unknown option '-%c'", optopt);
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

int64_t options_duration(const char *name, const char *text)
{
	int64_t duration;
	if (!units_parse_duration(text, &duration)) {
		message_usage("%s takes " UNITS_DURATION_FORMS ", not '%s'", name, text);
	}
	return duration;
}
