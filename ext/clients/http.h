/* What cURL, http:// streams and SOAP share. PHP thread. */
#ifndef SONDE_HTTP_H
#define SONDE_HTTP_H

#include "address.h"
#include "client.h"

#define SONDE_HTTP_FIRST_ERROR 400

/* Lends the shape "GET host:port/path", followed by `action` if that is not empty. NULL for a foreign scheme. */
sonde_shape *sonde_http_shape(sonde_text method, const sonde_address *address, sonde_text action);

#endif
