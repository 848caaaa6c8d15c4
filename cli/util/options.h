/* getopt_long with the command's own messages. Every function here ends the command on wrong usage. */
#ifndef SONDE_UTIL_OPTIONS_H
#define SONDE_UTIL_OPTIONS_H

#include <getopt.h>
#include <stddef.h>
#include <stdint.h>

/* The next option (its value is in optarg), or -1 with the operands from argv[optind] on. Answers -h and --help
 * itself. `letters` is as for getopt; a leading '+' stops at the first operand. */
int options_next(int argc, char **argv, const char *letters, const struct option *words);
void options_set_help(const char *help);

/* `name` is for the message, as in "--hz". */
int64_t options_integer(const char *name, const char *text, int64_t least, int64_t most);
/* The value of -n. */
size_t options_rows(const char *text);
int64_t options_duration(const char *name, const char *text);

#endif
