#ifndef SONDE_EXPORT_GZIP_H
#define SONDE_EXPORT_GZIP_H

#include <stdbool.h>
#include <zlib.h>

#include "util/buffer.h"

/* Appends one gzip member. */
void gzip_add(buffer *to, const buffer *plain);

/* The same in parts. The last part ends the stream. */
void gzip_begin(z_stream *stream);
void gzip_add_part(z_stream *stream, buffer *to, const buffer *plain, bool last);

#endif
