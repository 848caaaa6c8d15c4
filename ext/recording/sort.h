/* qsort() without its malloc(), for the writer thread. */
#ifndef SONDE_SORT_H
#define SONDE_SORT_H

#include <stddef.h>

void sonde_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#endif
