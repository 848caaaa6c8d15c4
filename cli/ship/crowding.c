#include "ship/crowding.h"

#include "util/message.h"

/* Pyroscope forgets a series 10 or 11 minutes after its last use, and an earlier retry would be such a use. */
#define ASIDE_FOR (12 * (60 * NS_PER_SECOND))
#define CUTS_LAST (24 * (3600 * NS_PER_SECOND))
#define CUT_FACTOR 4

static int64_t cuts_in_force(const state *known)
{
	return known->crowding.time > units_now() - CUTS_LAST ? known->crowding.cuts : 0;
}

size_t crowding_label_values(const agent_config *config, const state *known)
{
	size_t values = config->max_label_values;
	for (int64_t cuts = cuts_in_force(known); cuts > 0 && values; cuts--) {
		values /= CUT_FACTOR;
	}
	return values;
}

void crowding_refuse(const agent_config *config, state *known, state_request *request, const char *answer)
{
	request->refused = units_now();
	/* A batch from before the last cut says nothing about that cut. */
	if (request->batch <= known->crowding.batch || !crowding_label_values(config, known)) {
		return;
	}
	known->crowding = (state_crowding){cuts_in_force(known) + 1, known->batches, request->refused};
	message_warning("the tenant's limit on series is reached, so for a day a label keeps only %zu values; raise the "
					"server's max_global_series_per_tenant, or lower --max-label-values on every host. %s",
		crowding_label_values(config, known), answer);
}

int64_t crowding_delay(const state_request *request, int64_t run_began)
{
	int64_t now = units_now();
	bool aside = request->refused >= run_began && request->refused <= now && request->refused > now - ASIDE_FOR;
	return aside ? request->refused + ASIDE_FOR - now : 0;
}

int64_t crowding_make_room(outbox *in)
{
	state_request *requests = in->state.requests.items;
	for (size_t i = 0; i < in->state.requests.count; i++) {
		if (!requests[i].done && !requests[i].refused) {
			return 0;
		}
	}
	int64_t dropped = 0;
	for (size_t i = 0; i < in->state.requests.count && outbox_is_full(in); i++) {
		if (!requests[i].done) {
			outbox_finish_request(in, &requests[i]);
			dropped++;
		}
	}
	if (dropped) {
		message_warning("data is lost: %s request%s that the limit on series kept out made way for newer ones",
			units_count(dropped).text, units_plural(dropped));
	}
	return dropped;
}
