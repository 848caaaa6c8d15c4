/* Sends the requests that wait, and decides when to try again and when to give one up. */
#ifndef SONDE_SHIP_DELIVERY_H
#define SONDE_SHIP_DELIVERY_H

#include "ship/http.h"
#include "ship/outbox.h"

typedef struct {
	http_client http;
	int64_t began; /* since 1970 */
	int64_t retry_at; /* monotonic */
	int64_t last_progress; /* monotonic */
	int failures; /* in a row */
	int slow_answers; /* that took data, since the last failure */
	buffer failure; /* what the last one was; empty after a success */
	bool misconfigured;
	bool crowded; /* all that waits, waits for room for its series */
	long told; /* the cause that has been reported, or 0 */
	int64_t delivered, rejected;
} delivery;

void delivery_init(delivery *sender, const agent_config *config);
/* The nanoseconds until a request may be tried; 0 for now. */
int64_t delivery_delay(const delivery *sender, const state *known);
/* Sends until nothing waits or it is time to back off. The caller saves the state. */
void delivery_run(delivery *sender, outbox *from);
void delivery_free(delivery *sender);

#endif
