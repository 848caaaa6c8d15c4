/* Default names for requests, with few distinct values and nothing private in them. */
#ifndef SONDE_ENDPOINT_H
#define SONDE_ENDPOINT_H

#include "recording/message.h"

typedef struct {
	size_t length;
	char bytes[SONDE_LABEL_TEXT_MAX];
} sonde_endpoint;

static inline sonde_text sonde_endpoint_text(const sonde_endpoint *endpoint)
{
	return (sonde_text){endpoint->bytes, endpoint->length};
}

void sonde_endpoint_set(sonde_endpoint *endpoint, sonde_text text);
/* "GET /orders/{id}?action=edit", where `keys` lists the query keys to keep. */
void sonde_endpoint_from_url(sonde_endpoint *endpoint, const char *method, const char *url, const char *keys);
/* "artisan queue:work" */
void sonde_endpoint_from_command(sonde_endpoint *endpoint, int count, char *const *arguments);

#endif
