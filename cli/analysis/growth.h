/* How fast heaps grow, and the lines that allocated what stays. */
#ifndef SONDE_ANALYSIS_GROWTH_H
#define SONDE_ANALYSIS_GROWTH_H

#include "store/requests.h"
#include "store/rises.h"

/* Sums over some heaps that grew. */
typedef struct {
	int64_t heaps, bytes, requests, duration;
	int64_t used, limit; /* of the largest, at its last snapshot */
	double units, rate; /* the requests or else the seconds that it spans; bytes in each */
	int64_t units_left; /* until the largest reaches its limit, or 0 */
	int64_t level; /* the heaps that have lately stood still */
	ARRAY(growth_site) sites; /* largest first */
} growth_trend;

typedef struct {
	growth_trend per_request; /* workers, whose heap outlives their requests */
	growth_trend per_second; /* heaps that finished no request meanwhile */
	int64_t watched; /* heaps with enough snapshots to tell */
} growth;

growth growth_new(profile *p, const heap_rises *rises);
void growth_free(growth *of);
/* Of those of the heaps that finished requests, or of the others. Free its sites. */
growth_trend growth_trend_of(profile *p, const heap_rise *rises, size_t count, bool per_request);

/* What a trend's rate is per. */
static inline const char *growth_unit(const requests *seen, bool per_request)
{
	return !per_request ? "second" : seen->in_workers ? "job" : "request";
}

#endif
