/* A comparison for people. */
#ifndef SONDE_TERMINAL_PRINT_DIFF_H
#define SONDE_TERMINAL_PRINT_DIFF_H

#include "analysis/comparison.h"
#include "output/terminal/screen.h"

/* Reorders the comparison's functions. */
void diff_print(screen *out, comparison *c, const char *const titles[SIDES], size_t rows);
/* A sentence on what grew. The caller frees it. */
char *diff_blame(const comparison *c);
/* The differential flame graph. Has said why if it fails. */
bool diff_write_page(const char *path, const comparison *c, const char *const titles[SIDES]);

#endif
