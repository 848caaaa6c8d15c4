/* Writes the records of a thread's requests: each when it ends, and those that are open at each flush. Writer thread.
 */
#ifndef SONDE_REQUESTS_H
#define SONDE_REQUESTS_H

#include "stream.h"

void sonde_requests_add(sonde_stream *stream, uint32_t slot, const sonde_request_message *message, sonde_text endpoint,
	const sonde_buffer *labels);
void sonde_requests_write_open(sonde_stream *stream);
void sonde_requests_free(sonde_stream *stream);

#endif
