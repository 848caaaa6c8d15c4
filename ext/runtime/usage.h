/* Takes the CPU time of Sonde's threads out of what PHP tells a program about itself. PHP thread. */
#ifndef SONDE_USAGE_H
#define SONDE_USAGE_H

#include "php.h"

/* Each calls the built-in, and corrects its result. */
void sonde_usage_call_getrusage(zif_handler builtin, INTERNAL_FUNCTION_PARAMETERS);
void sonde_usage_call_times(zif_handler builtin, INTERNAL_FUNCTION_PARAMETERS);

#endif
