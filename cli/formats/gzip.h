#ifndef SONDE_FORMATS_GZIP_H
#define SONDE_FORMATS_GZIP_H

#include "util/buffer.h"

/* Appends one gzip member. */
void gzip_add(buffer *to, const buffer *plain);

#endif
