/* Reads the names of a function that the writer does not know yet. Same rules as the walker: any context, no faults. */
#ifndef SONDE_SYMBOLIZE_H
#define SONDE_SYMBOLIZE_H

#include "names.h"

/* Copies a frame's names. Returns the message's size, or 0 if they turn out to be freed. */
size_t sonde_symbolize(sonde_names *names, sonde_walker *walker, const sonde_frame *frame, sonde_function_message *to);

#endif
