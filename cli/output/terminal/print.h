/* The sections of the report in a terminal. A section with nothing to say prints nothing. */
#ifndef SONDE_TERMINAL_PRINT_H
#define SONDE_TERMINAL_PRINT_H

#include "analysis/finding.h"
#include "analysis/view.h"
#include "output/terminal/screen.h"
#include "read/query.h"

void print_findings(screen *out, const profile *p, const findings *found, const query *what, size_t rows);

void print_tree(screen *out, const analysis *a, const view *how);
void print_categories(screen *out, const analysis *a);
/* Of wall time. Unless they were `asked` for, only where there is a package or a plugin. */
void print_owners(screen *out, const analysis *a, size_t rows, bool asked);
void print_functions(screen *out, const analysis *a, const view *how);
void print_groups(screen *out, const analysis *a, const view *how);
void print_neighbours(screen *out, const analysis *a, const view *how);
/* Says why the type `retained` has nothing. */
void print_no_paths(screen *out, const analysis *a);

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
void print_retainers(screen *out, const analysis *a, size_t rows);

#endif
