#include "output/export/gzip.h"

#include <limits.h>

#include "util/message.h"

#define GZIP_WINDOW (MAX_WBITS + 16)
#define DEFAULT_MEMORY_LEVEL 8
#define OUTPUT_STEP 65536

void gzip_begin(z_stream *stream)
{
	*stream = (z_stream){0};
	/* Compression is a large part of the agent's cost, and higher levels gain little on packed numbers. */
	if (deflateInit2(stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY)) {
		message_die("out of memory");
	}
}

void gzip_add_part(z_stream *stream, buffer *to, const buffer *plain, bool last)
{
	if (stream->total_in + plain->length > INT_MAX) {
		message_die("the profile is larger than the 2 GiB that Protocol Buffers allow; narrow it with --since");
	}
	stream->next_in = (Bytef *) plain->data;
	stream->avail_in = (uInt) plain->length;
	do {
		stream->avail_out = OUTPUT_STEP;
		stream->next_out = (Bytef *) buffer_extend(to, OUTPUT_STEP);
		deflate(stream, last ? Z_FINISH : Z_NO_FLUSH);
		buffer_truncate(to, to->length - stream->avail_out);
	} while (!stream->avail_out);
	if (last) {
		deflateEnd(stream);
	}
}

void gzip_add(buffer *to, const buffer *plain)
{
	z_stream stream;
	gzip_begin(&stream);
	gzip_add_part(&stream, to, plain, true);
}
