#include "share.h"
#include "probes/trigger.h"

#define MEMORY (5.0 * SONDE_SECOND)
#define QUIET_LOAD 0.2
/* A busier worker spends this much of its time in hooked requests. */
#define HOOKED_LOAD 0.08

static bool is_hungry(const sonde_share *share, uint64_t endpoint)
{
	for (size_t i = 0; i < SONDE_MIN(share->hungry_count, SONDE_COUNT(share->hungry)); i++) {
		if (share->hungry[i] == endpoint) {
			return true;
		}
	}
	return false;
}

double sonde_share_for(sonde_share *share, uint64_t endpoint, int64_t now)
{
	share->load *= 1 - sonde_chance_within((double) (now - share->updated) / MEMORY);
	share->updated = now;

	if (SONDE_LOAD(sonde_pace.boosted) || is_hungry(share, endpoint)) {
		return 1;
	}
	if (sonde_settings.alloc_share >= 0) {
		return sonde_settings.alloc_share;
	}
	return share->load < QUIET_LOAD ? 1 : HOOKED_LOAD / SONDE_MIN(share->load, 1);
}

void sonde_share_learn(sonde_share *share, uint64_t endpoint, int64_t cpu, bool near_limit)
{
	share->load += (double) cpu / MEMORY;
	if (near_limit && !is_hungry(share, endpoint)) {
		share->hungry[share->hungry_count++ % SONDE_COUNT(share->hungry)] = endpoint;
	}
}
