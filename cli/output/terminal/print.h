/* The sections of the report in a terminal. A section with nothing to say prints nothing. */
#ifndef SONDE_TERMINAL_PRINT_H
#define SONDE_TERMINAL_PRINT_H

#include "analysis/view.h"
#include "output/terminal/screen.h"

void print_tree(screen *out, const analysis *a, const view *how);
void print_categories(screen *out, const analysis *a);
void print_functions(screen *out, const analysis *a, const view *how);
void print_groups(screen *out, const analysis *a, const view *how);
void print_neighbours(screen *out, const analysis *a, const view *how);

void print_operations(screen *out, const analysis *a, size_t rows);
/* With whole texts, and several lines that ask for each. */
void print_operations_in_full(screen *out, const analysis *a, size_t rows);

void print_endpoints(screen *out, const analysis *a, size_t rows);
void print_slowest(screen *out, const analysis *a);
void print_exceptions(screen *out, const analysis *a, size_t rows);
void print_fatal_errors(screen *out, const analysis *a, size_t rows);

void print_allocations(screen *out, const analysis *a, size_t rows);
void print_death(screen *out, const analysis *a, size_t rows);
void print_growth(screen *out, const analysis *a, size_t rows);

#endif
