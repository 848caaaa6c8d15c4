/* Where the server listens, and the names by which it may be asked. */
#ifndef SONDE_SERVE_ADDRESS_H
#define SONDE_SERVE_ADDRESS_H

#include "read/filter.h"

#define ADDRESS_DEFAULT_PORT "7663"
#define ADDRESS_DEFAULT "127.0.0.1:" ADDRESS_DEFAULT_PORT

typedef struct {
	int socket;
	char *name; /* as typed, without brackets */
	char number[64]; /* what that resolved to */
	char port[8];
	bool loopback, wildcard;
} address;

/* Takes HOST:PORT, [IPV6]:PORT, HOST, :PORT or PORT. Ends the command on wrong usage, and says why if it fails. */
bool address_listen(address *at, const char *text);
/* "http://127.0.0.1:7663/". The caller frees it. */
char *address_url(const address *at);
/* Whether a Host header names this server. A page that has pointed a name of its own at this address fails here. */
bool address_is_named(const address *at, const filter_list *others, const char *header);
/* The socket is its taker's to close. */
void address_free(address *at);

#endif
