/* The open connections. One that has not shown the token gets only a few seconds, and gives way to newer ones. The
 * library's own timeout would not do: every byte of a trickle starts it again. Only the main thread calls these. */
#ifndef SONDE_SERVE_CLIENTS_H
#define SONDE_SERVE_CLIENTS_H

#include <microhttpd.h>

#include "serve/jobs.h"

/* With more, the oldest that is not being served is closed. */
#define CLIENTS_MAX 256

typedef struct {
	job *awaited; /* by its request, or NULL */
	bool url_too_long, admitted;

	/* Private. */
	struct MHD_Connection *connection;
	int socket;
	int64_t deadline; /* monotonic, or 0 */
	bool suspended, closed;
} client;

/* For MHD_OPTION_NOTIFY_CONNECTION and MHD_OPTION_NOTIFY_COMPLETED. */
void clients_on_connection(
	void *context, struct MHD_Connection *connection, void **own, enum MHD_ConnectionNotificationCode event);
void clients_on_completion(
	void *context, struct MHD_Connection *connection, void **request, enum MHD_RequestTerminationCode how);

client *client_of(struct MHD_Connection *connection);
/* Its request has the token, so it may take its time. */
void client_admit(client *of);
/* The handler is called again when the awaited job is done. */
void client_suspend(client *of);
/* Closes those that are late, and resumes those whose job is done or who have gone. Returns whether it resumed any. */
bool clients_tend(void);

#endif
