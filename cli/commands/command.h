/* A verb of the command. Each is defined in its own file as `const command command_NAME`, and listed in verbs.def. */
#ifndef SONDE_COMMANDS_COMMAND_H
#define SONDE_COMMANDS_COMMAND_H

typedef struct {
	const char *name;
	const char *summary; /* one line, for `sonde --help` */
	const char *help; /* from "Usage: " to the last newline */
	int (*run)(int argc, char **argv); /* argv[0] is the verb; returns a STATUS_ of util/message.h */
} command;

#define VERB(name) extern const command command_##name;
#include "commands/verbs.def"
#undef VERB

#endif
