/* Finds the few segments that can tell of a long request in progress, without decoding the rest. */
#ifndef SONDE_READ_UNFINISHED_H
#define SONDE_READ_UNFINISHED_H

#include "read/catalog.h"

/* Empties the ranges of every process that has not noted, since then, a request that had been running for so long. */
void unfinished_narrow(catalog *files, int64_t since, int64_t duration);

#endif
