/* What the agent does when the server has no room for more series. That limit is the tenant's, so no host can foresee
 * it.
 *
 * The server keeps the series that came before the first that did not fit, and does not say which. So a refused request
 * may only be sent again as it is, which the server counts once. It is later batches that get fewer series. */
#ifndef SONDE_SHIP_CROWDING_H
#define SONDE_SHIP_CROWDING_H

#include "ship/outbox.h"

/* How many values a label may have now. */
size_t crowding_label_values(const agent_config *config, const state *known);
/* Sets the request aside, and makes later batches smaller. `answer` is for the message. */
void crowding_refuse(const agent_config *config, state *known, state_request *request, const char *answer);
/* The nanoseconds for which a request stays aside. A run that began after its refusal may try it at once. */
int64_t crowding_delay(const state_request *request, int64_t run_began);
/* Drops the oldest requests that are aside, if they alone keep new data out of the outbox. Returns how many. */
int64_t crowding_make_room(outbox *in);

#endif
