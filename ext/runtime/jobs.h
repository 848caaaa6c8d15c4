/* Requests inside one run of a script. A job is the whole thread's until jobs are seen to overlap. From then on, one
 * that a fiber begins is only that fiber's, and that of the fibers that it starts. PHP thread. */
#ifndef SONDE_JOBS_H
#define SONDE_JOBS_H

#include "request.h"

#include "zend_fibers.h"

typedef struct {
	bool http;
	bool overlaps; /* where fibers begin such jobs, they are known to overlap */
	bool recognised;
} sonde_job_traits;

/* Ends the running request, unless it is another fiber's. NULL if memory has run out. */
sonde_request *sonde_jobs_begin(sonde_thread *thread, const sonde_endpoint *endpoint, const sonde_job_traits *traits);
/* The same for the application's own mark. The first in a request that Sonde has recognised only names that. */
void sonde_jobs_mark(sonde_thread *thread, const sonde_endpoint *endpoint, const sonde_job_traits *traits);
/* Ends the running request, if any, of whatever kind. */
void sonde_jobs_end(sonde_thread *thread);
/* The fiber is gone, and so is a job that was only its own. */
void sonde_jobs_end_fiber(sonde_thread *thread, const zend_fiber_context *fiber);
/* At the end of PHP's request. */
void sonde_jobs_clear(void);

#endif
