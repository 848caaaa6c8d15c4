/* Requests: PHP's own, and those that a worker marks itself. Time counts only inside one. PHP thread. */
#ifndef SONDE_REQUEST_H
#define SONDE_REQUEST_H

#include "probes/thread.h"

extern const sonde_state_layout sonde_request_layout;

/* PHP's request starts; `sampler` is woken for it. */
void sonde_request_start_up(sonde_thread *thread, sonde_background *sampler);
/* The application is done, and the heap is about to be wiped. */
void sonde_request_shut_down(sonde_thread *thread);
/* PHP's request is over. */
void sonde_request_deactivate(sonde_thread *thread);
/* Whether PHP's request has started and is not over, even between jobs. */
bool sonde_request_is_in_php(const sonde_thread *thread);
/* In a forked child, goes on with a request of its own where the parent had one. */
void sonde_request_inherit(sonde_thread *thread, sonde_thread *parent);

/* Ends the request that is running, if any. */
void sonde_request_begin_job(sonde_thread *thread, sonde_text endpoint);
void sonde_request_end_job(sonde_thread *thread);
void sonde_request_set_endpoint(sonde_thread *thread, sonde_text endpoint);
/* The visitor has the answer. */
void sonde_request_responded(sonde_thread *thread);
/* Hands the writer all that the probes hold back. */
void sonde_request_settle(sonde_thread *thread);

#endif
