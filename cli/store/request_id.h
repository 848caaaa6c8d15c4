/* How people name one request: by the id that tables print, or by its trace. */
#ifndef SONDE_STORE_REQUEST_ID_H
#define SONDE_STORE_REQUEST_ID_H

#include "store/visitor.h"

#define REQUEST_ID_PROCESS_BYTES 4

/* Zeroed, it names none. */
typedef struct {
	uint8_t process[REQUEST_ID_PROCESS_BYTES];
	uint64_t number; /* in that process, or 0 for a trace */
	uint8_t trace_id[SONDE_TRACE_ID_SIZE];
} request_id;

/* "3fa9c1d2-42": the start of its process's id, since pids recur, and its number there. */
units_text request_name(const profile_request *request);
request_id request_id_of(const profile_request *request);
/* Takes such a name, a trace id of up to 32 digits, or a whole traceparent header. */
bool request_id_parse(const char *text, request_id *id);
bool request_id_matches(const request_id *id, const profile_request *request);

#endif
