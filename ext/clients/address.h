/* What a recording may say of the URL that an HTTP client is given. Any thread; nothing allocates. */
#ifndef SONDE_ADDRESS_H
#define SONDE_ADDRESS_H

#include "peer.h"

/* Zeroed, it stands for a URL that is not known. */
typedef struct {
	bool is_foreign; /* of a scheme that is not HTTP's */
	uint16_t port;
	uint16_t host_length, path_length;
	sonde_peer_buffer host;
	char path[512]; /* folded */
} sonde_address;

/* A URL without a scheme is HTTP's, as for cURL. */
void sonde_address_read(sonde_address *address, sonde_text url);

#endif
