#include "share.h"
#include "engine/compat.h"
#include "probes/rate.h"
#include "recording/feed.h"
#include "recording/random.h"
#include "settings/settings.h"

#include <sched.h>
#include <sys/mman.h>

#define MEMORY (5.0 * SONDE_SECOND)
/* After this long a writer may be asleep, and know nothing of a boost. So a pause makes a worker quiet. */
#define PAUSE (500 * SONDE_MS)
#define QUIET_LOAD 0.2
/* A busier worker or server spends this much of its time in hooked requests. */
#define HOOKED_LOAD 0.04
#define NEAR_LIMIT_WAYS 8

/* Recent time on the CPU, in cores. Where workers share one, an update may be lost. */
typedef struct {
	_Atomic double load;
	_Atomic int64_t updated;
} recent_load;

/* Workers of other users can write here, so nothing in it is used as an index or believed beyond a share. */
typedef struct {
	recent_load all;
	_Atomic uint64_t boosted_spool;
	_Atomic int64_t boost_seen;
	_Atomic uint64_t near_limit[60][NEAR_LIMIT_WAYS]; /* the hashes of endpoints that have come near memory_limit */
} server_state;

static server_state unshared, *server = &unshared;
static int cores = 1;
static SONDE_THREAD_LOCAL recent_load own;

void sonde_share_prepare(void)
{
	void *page = mmap(NULL, sizeof(*server), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	cpu_set_t allowed;

	server = page == MAP_FAILED ? &unshared : page;
	cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
}

void sonde_share_release(void)
{
	if (server != &unshared) {
		munmap(server, sizeof(*server));
	}
	server = &unshared;
}

/* The endpoint's own entry, or else the one that it may take. */
static _Atomic uint64_t *near_limit_entry(uint64_t endpoint)
{
	_Atomic uint64_t *ways = server->near_limit[(endpoint >> 32) % SONDE_COUNT(server->near_limit)];

	for (int way = 0; way < NEAR_LIMIT_WAYS; way++) {
		uint64_t found = SONDE_LOAD(ways[way]);
		if (found == endpoint || found == 0) {
			return &ways[way];
		}
	}
	return &ways[endpoint % NEAR_LIMIT_WAYS];
}

static double update_load(recent_load *share, int64_t now, int64_t cpu)
{
	int64_t updated = SONDE_LOAD(share->updated);
	bool paused = updated < now - PAUSE;
	double kept = paused && !cpu ? 0 : 1 - sonde_chance_within(SONDE_MAX((double) now - (double) updated, 0) / MEMORY);
	double load = SONDE_LOAD(share->load) * kept + (double) cpu / MEMORY;

	SONDE_STORE(share->load, load);
	SONDE_STORE(share->updated, now);
	return load;
}

static bool is_boosted(int64_t now, bool informed)
{
	bool boosted = SONDE_LOAD(sonde_rate.boosted);

	if (informed && !boosted) {
		return false;
	}
	uint64_t spool = sonde_hash(0, sonde_text_of(sonde_settings.dir));
	if (informed) {
		SONDE_STORE(server->boosted_spool, spool);
		SONDE_STORE(server->boost_seen, now);
	}
	return SONDE_LOAD(server->boosted_spool) == spool && SONDE_LOAD(server->boost_seen) > now - 2 * PAUSE;
}

double sonde_share_allowed(void)
{
	int64_t now = sonde_now();
	double own_load = update_load(&own, now, 0), server_load = update_load(&server->all, now, 0) / cores;
	/* With more workers than cores, each looks quiet on a machine that is full. */
	double load = server_load > own_load ? server_load : own_load;

	return load < QUIET_LOAD ? 1 : HOOKED_LOAD / SONDE_MIN(load, 1);
}

double sonde_share_hooked(double allowed, uint64_t endpoint, bool informed)
{
	if (is_boosted(sonde_now(), informed) || SONDE_LOAD(*near_limit_entry(endpoint)) == endpoint) {
		return 1;
	}
	return sonde_settings.alloc_share >= 0 ? sonde_settings.alloc_share : allowed;
}

int64_t sonde_share_stride(double allowed)
{
	if (allowed >= 1 || !SONDE_LOAD(sonde_rate.adaptive)) {
		return 0;
	}
	return SONDE_MIN((int64_t) ((double) sonde_rate_period() / allowed), SONDE_STRIDE_MAX);
}

void sonde_share_learn(uint64_t endpoint, int64_t cpu, bool near_limit)
{
	int64_t now = sonde_now();

	update_load(&own, now, SONDE_MAX(cpu, 1));
	update_load(&server->all, now, SONDE_MAX(cpu, 1));
	if (near_limit) {
		SONDE_STORE(*near_limit_entry(endpoint), endpoint);
	}
}
