/* POST requests, and what their outcomes mean for the data. */
#ifndef SONDE_SHIP_HTTP_H
#define SONDE_SHIP_HTTP_H

#include <curl/curl.h>

#include "ship/config.h"
#include "ship/backends/credentials.h"

#define HTTP_RETRY_AFTER_MAX 3600 /* seconds */

typedef enum {
	HTTP_DELIVERED,
	HTTP_OUTAGE, /* the server cannot take anything now */
	HTTP_CROWDED, /* it has no room for some series of this request, and may have taken the others */
	HTTP_SUSPECT, /* the server failed, perhaps because of this very request */
	HTTP_REJECTED, /* this request will never be taken */
	HTTP_MISCONFIGURED, /* nothing will be taken until somebody acts */
} http_verdict;

typedef struct {
	http_verdict verdict;
	long cause; /* tells one kind of failure from another: the status, or minus libcurl's code */
	int64_t retry_after; /* or 0 */
	int64_t rejected; /* profiles that a server left out of a request that it took */
	buffer text; /* what happened, without secrets; empty for a plain success. The caller frees it. */
} http_outcome;

typedef struct {
	buffer body;
	const char *content_type;
	bool gzipped;
	http_outcome outcome; /* filled in by http_post */
} http_request;

typedef struct {
	const agent_config *config;
	credentials credentials;
	CURLM *transfers; /* keeps the connections */
} http_client;

/* Ends the command if the credentials cannot be read. */
void http_init(http_client *client, const agent_config *config);
/* Reads the credentials' files again. If that fails, the old ones stay. */
void http_refresh(http_client *client);
/* Sends them side by side, and returns when each has its outcome. */
void http_post(http_client *client, http_request *requests, size_t count);
/* Only connects, with the TLS handshake if there is one. */
http_outcome http_connect(http_client *client);
void http_free(http_client *client);

#endif
