/* Queues a response, with the headers that keep browsers from storing, framing or reinterpreting it. */
#ifndef SONDE_SERVE_REPLY_H
#define SONDE_SERVE_REPLY_H

#include <microhttpd.h>

#include "serve/jobs.h"

/* {"error": "…"}. The sentence may quote any bytes. */
enum MHD_Result reply_error(struct MHD_Connection *to, unsigned status, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* The viewer, with no data. */
enum MHD_Result reply_viewer(struct MHD_Connection *to, unsigned status);
/* What a job that is done has to say: JSON, or else a page to save. */
enum MHD_Result reply_job(struct MHD_Connection *to, const job *done, bool is_page);

#endif
