/* The configured back end, resolved without any use of the network:
 *
 *	destination to;
 *	buffer text = {0};
 *	if (destination_is_configured(&(settings){0}) && destination_resolve(&to, &(settings){0}, &text)) {
 *		destination_describe(&to, &text);
 *		destination_free(&to);
 *	}
 */
#ifndef SONDE_BACKENDS_DESTINATION_H
#define SONDE_BACKENDS_DESTINATION_H

#include "ship/backends/backend.h"

typedef struct {
	const backend *backend;
	settings settings;
	char *url; /* with the API's path and any query, but no user or password */
	char *socket; /* the Unix socket that it is reached through, or NULL */
	bool direct; /* no proxy applies: it could not reach this machine's own addresses */
	char *shown; /* for messages: holds no secret */
	const char *source; /* the option or variable that gave the address; NULL for a default */
	char *url_user, *url_password;
	setting ca_file, cert_file, key_file;
} destination;

bool destination_is_configured(const settings *from);
/* If it fails, it appends a sentence that says why, and there is nothing to free. */
bool destination_resolve(destination *to, const settings *from, buffer *problem);
/* Appends one line without its newline: "datadog at http://dd:8126/profiling/v1/input (from DD_AGENT_HOST)". */
void destination_describe(const destination *to, buffer *text);
/* Where the agent keeps its state for this destination and spool. The caller frees it. */
char *destination_state_directory(const destination *to, const char *spool);
void destination_free(destination *to);

#endif
