/* Where paths begin. A value belongs to the first kind of root that leads to it. What lasts comes first, so that its
 * paths are the same whatever the program was doing. */
#ifndef SONDE_ROOTS_H
#define SONDE_ROOTS_H

#include "tracer.h"

/* Globals, static properties and variables, and constants; then the locals of running frames; then callbacks. */
void sonde_trace_roots(sonde_tracer *tracer);

#endif
