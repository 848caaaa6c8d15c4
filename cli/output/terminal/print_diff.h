/* A comparison in a terminal. */
#ifndef SONDE_TERMINAL_PRINT_DIFF_H
#define SONDE_TERMINAL_PRINT_DIFF_H

#include "analysis/comparison.h"
#include "output/terminal/screen.h"

/* Reorders the comparison's functions. */
void print_diff(screen *out, comparison *c, const char *const titles[SIDES], size_t rows);

#endif
