/* The memory that is left when the roots have been followed. */
#ifndef SONDE_REMAINDERS_H
#define SONDE_REMAINDERS_H

#include "tracer.h"

/* Takes garbage, extensions' private memory, code and the engine's tables, and calls the rest of `used` unexplained. */
void sonde_trace_remainders(sonde_tracer *tracer, size_t used);

#endif
