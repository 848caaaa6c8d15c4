/* What cURL's two interfaces share. PHP thread. */
#ifndef SONDE_CURL_H
#define SONDE_CURL_H

#include "http.h"

/* libcurl's numbers, which never change. */
typedef enum {
	SONDE_CURL_STATUS = 0x200002,
	SONDE_CURL_SECONDS = 0x300003,
	SONDE_CURL_BYTES_RECEIVED = 0x300008,
	SONDE_CURL_BYTES_OF_REQUEST = 0x20000c,
	SONDE_CURL_BYTES_EXPECTED = 0x30000f,
} sonde_curl_info;

typedef struct sonde_curl_transfer sonde_curl_transfer;

/* NULL unless the value is a CurlHandle. */
zend_object *sonde_curl_handle(const zval *value);
/* Lends the shape of the handle's next transfer. If there is one, the callback will hear of the handle's end. */
sonde_shape *sonde_curl_shape(zend_object *handle);
/* Where a handle keeps its transfer in a multi handle. NULL for NULL; not NULL once the handle has given a shape. */
sonde_curl_transfer **sonde_curl_transfer_of(const zend_object *handle);
/* Before other PHP threads exist. */
void sonde_curl_on_end(void (*callback)(const zend_object *handle));
/* -1 if it is not known. */
double sonde_curl_ask(zend_object *handle, sonde_curl_info info);

#endif
