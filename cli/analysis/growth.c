#include "analysis/growth.h"

#include <math.h>

#include "store/identity.h"

static void add_site(growth_trend *to, map *places, profile *p, growth_site added)
{
	profile_frame recorded = *profile_frame_at(p, added.site);
	frame_id site = profile_add_frame(p, identity_of(p, recorded.function), recorded.line);
	function_id builtin = identity_of(p, added.builtin);
	uint64_t *place = map_at(places, MAP_KEY(site, builtin));
	*place = *place ? *place : to->sites.count + 1;
	growth_site *sum = ARRAY_AT(to->sites, *place - 1);
	*sum = (growth_site){site, builtin, sum->bytes, sum->blocks, sum->container || added.container,
		sum->stack ? sum->stack : added.stack};
	sum_add(&sum->bytes, added.bytes);
	sum_add(&sum->blocks, added.blocks);
}

static int largest_first(const void *left, const void *right)
{
	const growth_site *a = left, *b = right;
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->site, b->site);
}

static void keep_growing_sites(growth_trend *trend)
{
	size_t kept = 0;
	ARRAY_EACH (site, trend->sites) {
		/* An array that did not have to move meanwhile is still the best clue to who keeps the rest. */
		if (site->bytes > 0 || (site->container && site->bytes == 0)) {
			trend->sites.items[kept++] = *site;
		}
	}
	trend->sites.count = kept;
	ARRAY_SORT(trend->sites, largest_first);
}

growth_trend growth_trend_of(profile *p, const heap_rise *rises, size_t count, bool per_request)
{
	growth_trend trend = {0};
	map places = {0};
	for (size_t i = 0; i < count; i++) {
		const heap_rise *rise = &rises[i];
		if ((rise->requests > 0) != per_request) {
			continue;
		}
		trend.heaps++;
		trend.level += rise->level;
		sum_add(&trend.bytes, rise->bytes);
		sum_add(&trend.requests, rise->requests);
		sum_add(&trend.duration, rise->duration);
		if (rise->used > trend.used) {
			trend.used = rise->used;
			trend.limit = rise->limit;
		}
		ARRAY_EACH (site, rise->sites) {
			add_site(&trend, &places, p, *site);
		}
	}
	map_free(&places);
	keep_growing_sites(&trend);
	trend.units = per_request ? (double) trend.requests : (double) trend.duration / NS_PER_SECOND;
	trend.rate = trend.heaps ? (double) trend.bytes / trend.units : 0;
	if (trend.limit > trend.used) {
		trend.units_left = (int64_t) fmin(ceil((double) (trend.limit - trend.used) / trend.rate), 1e18);
	}
	return trend;
}

growth growth_new(profile *p, const heap_rises *rises)
{
	return (growth){growth_trend_of(p, rises->all.items, rises->all.count, true),
		growth_trend_of(p, rises->all.items, rises->all.count, false), rises->watched};
}

void growth_free(growth *of)
{
	ARRAY_FREE(of->per_request.sites);
	ARRAY_FREE(of->per_second.sites);
}
