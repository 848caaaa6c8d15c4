/* A comparison in a terminal. */
#ifndef SONDE_TERMINAL_PRINT_DIFF_H
#define SONDE_TERMINAL_PRINT_DIFF_H

#include "analysis/endpoint_changes.h"
#include "output/terminal/screen.h"

/* Reorders the verdict's functions. */
void print_diff(screen *out, verdict *v, const char *const titles[SIDES], size_t rows);
void print_endpoint_changes(
	screen *out, const comparison *c, const endpoint_changes *each, const char *const titles[SIDES], size_t rows);

#endif
