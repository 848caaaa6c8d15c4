/* What arrays and objects refer to. No PHP code runs for it: no getter, no destructor, no lazy object's initializer. */
#ifndef SONDE_RETAINED_VALUES_H
#define SONDE_RETAINED_VALUES_H

#include "tracer.h"

/* Follows all that is queued, and all that this leads to. */
void sonde_trace_queued(sonde_tracer *tracer);

#endif
