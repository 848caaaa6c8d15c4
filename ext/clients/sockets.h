/* Socket streams, for clients that are built on them. PHP thread; errno is kept. */
#ifndef SONDE_SOCKETS_H
#define SONDE_SOCKETS_H

#include "probes/operations.h"

/* From now on, the stream's reads and writes add their time to this call, which is counted already. The stream keeps a
 * copy, and holds its shape. Does nothing for a stream that is no socket. */
void sonde_socket_assign(php_stream *stream, const sonde_call *call);

#endif
