/* Keeps a verb's output from replacing a recording, which cannot be made again. */
#ifndef SONDE_COMMANDS_PROTECT_H
#define SONDE_COMMANDS_PROTECT_H

#include "read/query.h"

/* Ends the command if the output file, which may be NULL, is an input or any other recording. */
void protect_recordings(const query *what, const char *output_path);

#endif
