/* What `sonde diff` writes, for the server. */
#ifndef SONDE_COMMANDS_DIFF_H
#define SONDE_COMMANDS_DIFF_H

#include "analysis/machine.h"
#include "commands/served.h"

/* Shared machines have been seen to double the CPU time of the same code. */
#define DIFF_NOISE ((machine_bounds){.witnessed = 1.2, .blind = 0.15})

int diff_answer(served_form form, int argc, char **argv);

#endif
