/* PHP's own request: a web request, or the run of a script. PHP thread. */
#ifndef SONDE_PHP_REQUEST_H
#define SONDE_PHP_REQUEST_H

#include "request.h"

extern const sonde_state_layout sonde_php_request_layout;

/* `sampler` is woken for it. */
void sonde_php_request_start_up(sonde_thread *thread, sonde_background *sampler);
/* The application is done, and the heap is about to be wiped. */
void sonde_php_request_shut_down(sonde_thread *thread);
/* It is over. */
void sonde_php_request_deactivate(sonde_thread *thread);
/* In a forked child, goes on with a request of its own where the parent had one. */
void sonde_php_request_inherit(sonde_thread *thread, sonde_thread *parent);

/* Whether it has started and is not over, even between jobs. */
bool sonde_php_request_is_active(const sonde_thread *thread);
/* This thread, if it is being recorded and that is so. */
sonde_thread *sonde_php_request_thread(void);

/* The default name of the web request that the SAPI has now. */
void sonde_php_request_name(sonde_endpoint *endpoint);
/* Where the SAPI tells of a request only in $_SERVER, takes its address and its trace from that, once it is filled. */
void sonde_php_request_describe(sonde_thread *thread, const zval *server);
/* For sonde_request.conclude: does that at the latest, and takes the status. */
void sonde_php_request_conclude(sonde_thread *thread, sonde_request *request);

#endif
