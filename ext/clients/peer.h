/* The target of an operation: "host:port", "[::1]:port", or a socket's path. Any thread; nothing allocates. */
#ifndef SONDE_PEER_H
#define SONDE_PEER_H

#include "format/format.h"
#include "recording/base.h"

typedef struct {
	char bytes[SONDE_TARGET_MAX];
} sonde_peer_buffer;

/* A host is put in lower case, loses its tokens, and is hidden unless it looks like one. A port outside 1 to 65535 is
 * left out. A host that starts with a slash is a socket's path. The result lies in the buffer. */
sonde_text sonde_peer(sonde_peer_buffer *buffer, sonde_text host, int64_t port);
/* From "host:port" or "[::1]:port". Whatever follows the port is left out. */
sonde_text sonde_peer_of_address(sonde_peer_buffer *buffer, sonde_text address);
/* With its ids and tokens folded. An abstract socket, whose name starts with a zero byte, is "@name". */
sonde_text sonde_peer_of_path(sonde_peer_buffer *buffer, sonde_text path);

#endif
