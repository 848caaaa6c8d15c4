/* `sonde diff --tail`. */
#ifndef SONDE_COMMANDS_TAIL_H
#define SONDE_COMMANDS_TAIL_H

#include "read/query.h"

/* Explains the tails of up to `rows` endpoints. Returns the exit status. */
int tail_main(query *what, size_t rows, bool json);

#endif
