/* Reads the names of a function that the writer does not know yet. Same rules as the walker: any context, no faults. */
#ifndef SONDE_SYMBOLIZE_H
#define SONDE_SYMBOLIZE_H

#include "names.h"

/* How long a frame's key stands for what was read. It does not cover a template's class or lines. */
typedef enum {
	SONDE_LASTS_FOR_GOOD,
	SONDE_LASTS_A_WHILE, /* a template in opcache, which may be edited and compiled again */
	SONDE_LASTS_THE_REQUEST, /* any other template: the next request may have another at its address */
} sonde_lifetime;

typedef struct {
	size_t size; /* of the message, or 0 if the names turn out to be freed */
	sonde_lifetime lifetime;
} sonde_symbol;

/* Copies a frame's names. */
sonde_symbol sonde_symbolize(
	sonde_names *names, sonde_walker *walker, const sonde_frame *frame, sonde_function_message *to);

#endif
