#include "formats/gzip.h"

#include <limits.h>
#include <zlib.h>

#include "util/message.h"

#define GZIP_WINDOW (MAX_WBITS + 16)
#define DEFAULT_MEMORY_LEVEL 8

void gzip_add(buffer *to, const buffer *plain)
{
	if (plain->length > INT_MAX) {
		message_die("the profile is larger than the 2 GiB that Protocol Buffers allow; narrow it with --since");
	}
	z_stream stream = {.next_in = (Bytef *) plain->data, .avail_in = (uInt) plain->length};
	/* Compression is a large part of the agent's cost, and higher levels gain little on packed numbers. */
	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY)) {
		message_die("out of memory");
	}
	stream.avail_out = (uInt) deflateBound(&stream, plain->length);
	stream.next_out = (Bytef *) buffer_extend(to, stream.avail_out);
	deflate(&stream, Z_FINISH); /* cannot fail, with room for the bound */
	buffer_truncate(to, to->length - stream.avail_out);
	deflateEnd(&stream);
}
