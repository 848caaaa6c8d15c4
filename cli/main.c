#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "commands/command.h"
#include "format/format.h"
#include "util/message.h"
#include "util/options.h"
#include "util/text.h"

static const command *const commands[] = {
#define VERB(name) &command_##name,
#include "commands/verbs.def"
#undef VERB
	NULL,
};

static void print_help(FILE *to)
{
	fputs("Sonde is a sampling profiler for PHP.\n\nUsage: sonde VERB [OPTION...] [ARGUMENT...]\n\n", to);
	for (const command *const *verb = commands; *verb; verb++) {
		fprintf(to, "  %-8s %s\n", (*verb)->name, (*verb)->summary);
	}
	fputs("\nStart with 'sonde run -- php script.php'. 'sonde help VERB' gives a verb's options,\n"
		  "and 'sonde --version' the version.\n"
		  "Exit status: 0, 1 for a failure, 2 for wrong usage, 3 for a failed gate.\n",
		to);
}

static const command *find_command(const char *name)
{
	for (const command *const *verb = commands; *verb; verb++) {
		if (strcmp((*verb)->name, name) == 0) {
			return *verb;
		}
	}
	if (strcmp(name, "php") == 0 || text_ends_with(name, ".php")) {
		message_usage("unknown verb '%s'; to profile a script, type: sonde run -- php SCRIPT", name);
	}
	message_usage("unknown %s '%s'", *name == '-' ? "option" : "verb", name);
}

static int dispatch(int argc, char **argv)
{
	const char *word = argv[0];
	if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0 || strcmp(word, "version") == 0) {
		puts("sonde " SONDE_VERSION);
		return STATUS_OK;
	}
	if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
		if (argc > 1) {
			fputs(find_command(argv[1])->help, stdout);
		} else {
			print_help(stdout);
		}
		return STATUS_OK;
	}
	const command *verb = find_command(word);
	message_set_verb(verb->name);
	options_set_help(verb->help);
	return verb->run(argc, argv);
}

int main(int argc, char **argv)
{
	text_init();
	setvbuf(stderr, NULL, _IOLBF, 0);
	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	int status = dispatch(argc - 1, argv + 1);
	if (status == STATUS_OK && (fflush(stdout) != 0 || ferror(stdout))) {
		message_die("cannot write to standard output: %s", strerror(errno));
	}
	return status;
}
