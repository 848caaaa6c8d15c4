/* The headers of a destination's requests, and the secrets in them. Nothing here may be logged but the names. */
#ifndef SONDE_BACKENDS_CREDENTIALS_H
#define SONDE_BACKENDS_CREDENTIALS_H

#include "ship/backends/destination.h"

typedef struct {
	ARRAY(char *) headers; /* "Name: value", each name once */
	char *user, *password; /* for Basic authentication, or both NULL */
	ARRAY(char *) secrets;
} credentials;

/* Reads the environment and the files. If it fails, it appends a sentence that says why. Free it either way. */
bool credentials_load(credentials *into, const destination *to, buffer *problem);
/* Appends a server's text without the secrets, or anything as long as an encoded one, that it may repeat. */
void credentials_redact(const credentials *of, buffer *to, const char *text);
void credentials_free(credentials *of);
/* A secret as editors save it, without what they put around it. The caller frees it. NULL comes with a reason. */
char *credentials_read_file(const char *path, const char **reason);

#endif
