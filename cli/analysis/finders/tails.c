/* Endpoints whose slowest requests have a cause in common. */
#include <math.h>

#include "analysis/contrast.h"
#include "analysis/finders/finders.h"
#include "store/owner.h"
#include "store/site.h"

#define ENDPOINTS_MAX 5
/* One slow request is an accident. */
#define LEADS_MIN 2
/* What a request must lose, besides as much again as it usually takes. */
#define DELAY_MIN (25 * NS_PER_MS)
#define SHARE_MIN 0.01
/* Of the tail's extra time. */
#define CAUSE_SHARE_MIN 0.4

static int64_t delay_min(const endpoint *of)
{
	return MAX(DELAY_MIN, endpoint_percentile(of, 50));
}

static bool is_heavy(const search *s, const endpoint *of)
{
	int64_t median = endpoint_percentile(of, 50), excess = cohorts_tail_excess(of);
	size_t size = cohorts_tail_size(of);
	return search_endpoint(s, of->name) && size >= LEADS_MIN && excess / (int64_t) size >= median &&
		durations_at(&of->durations, of->durations.count - LEADS_MIN) - median >= delay_min(of) &&
		(double) excess >= SHARE_MIN * (double) s->duration;
}

/* Time that is spread over everything gathers in the script or the framework that runs it all, which tells nothing. */
static bool is_specific(const profile *names, const cause *of)
{
	bool in_own_function = site_function(names, of->site)->kind != SONDE_FUNCTION_FILE &&
		!owner_is_library(names, site_function(names, of->site)->file);
	return of->kind != CAUSE_CODE || (of->site && (in_own_function || 2 * of->self >= cause_extra(of)));
}

/* A cold opcache passes by itself, and a full machine is a finding of its own. */
static bool is_to_blame(const profile *names, const contrast *in, const cause *of)
{
	return of->kind != CAUSE_COMPILATION && of->kind != CAUSE_QUEUE && is_specific(names, of) &&
		of->leads >= LEADS_MIN && of->lead_time / of->leads >= delay_min(in->pair->endpoint) &&
		cause_extra(of) >= CAUSE_SHARE_MIN * in->usual_extra;
}

static char *describe(const search *s, const profile *names, const contrast *in, const cause *of)
{
	char *name = search_brief(profile_string(names, of->name)), *subject = search_name(s, in->pair->endpoint->name);
	size_t count = in->pair->members[SLOW].count;
	buffer text = {0};
	buffer_printf(&text, "The slowest 5%% of requests to %s take %s, against the usual %s. In %s of %s, %s adds %s.",
		subject, units_duration(llround(in->durations[SLOW])).text,
		units_duration(llround(in->durations[ORDINARY])).text, units_count(of->leads).text,
		units_count((int64_t) count).text, name, units_duration(of->lead_time / of->leads).text);
	free(subject);
	free(name);
	return text.data;
}

/* A cause that many endpoints share is one finding. `known` gives the index + 1 of each cause's. */
static void add_tail(search *s, const profile *names, const contrast *in, const cause *of, map *known)
{
	const endpoint *subject = in->pair->endpoint;
	int64_t time = llround(cause_extra(of) * (double) cohorts_tail_size(subject));
	uint64_t *place = map_at(known, MAP_KEY(of->name, of->site));
	if (*place) {
		finding *first = &s->found.all.items[*place - 1];
		char *other = search_name(s, subject->name), *text = memory_printf("%s Likewise for %s.", first->text, other);
		free(other);
		free(first->text);
		first->text = text;
		first->time += time;
		first->weight = search_share(s, first->time);
		return;
	}
	const profile_frame *site = profile_frame_at(names, of->site);
	search_add(s,
		(finding){FINDING_TAIL, describe(s, names, in, of),
			profile_add_frame(s->p, profile_copy_function(s->p, names, site->function), site->line), .time = time,
			.endpoint = subject->name, .command = search_endpoint_command(s, "diff --tail", subject->name)});
	*place = s->found.all.count;
}

void find_in_tails(search *s)
{
	endpoint_list ranked = cohorts_rank_tails(s->a->requests), heavy = {0};
	ARRAY_EACH (each, ranked) {
		if (heavy.count < ENDPOINTS_MAX && is_heavy(s, *each)) {
			ARRAY_PUSH(heavy, *each);
		}
	}
	ARRAY_FREE(ranked);
	if (!heavy.count) {
		return;
	}
	cohorts all = cohorts_read(s->a->data, heavy, NULL, s->from, s->only);
	map known = {0};
	ARRAY_EACH (pair, all.pairs) {
		contrast found = contrast_new(&all, pair, CONTRAST_EXTRA, CAUSE_SHARE_MIN);
		ARRAY_EACH (each, found.causes) {
			if (is_to_blame(all.data->p, &found, each)) {
				add_tail(s, all.data->p, &found, each, &known);
			}
		}
		ARRAY_FREE(found.causes);
	}
	map_free(&known);
	cohorts_free(&all);
	ARRAY_FREE(heavy);
}
