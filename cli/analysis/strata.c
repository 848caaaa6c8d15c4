#include "analysis/strata.h"

#include <string.h>

#include "store/folding.h"

/* A suite is still the same work when a few of its tests have gained or lost a case. */
#define SUITE_SHARE 0.75

static bool is_served(spread_role role)
{
	return role == ROLE_WEB || role == ROLE_JOB;
}

static void add_request(stratum *to, int which, const spread_request *request)
{
	ARRAY_PUSH(to->requests[which], request);
	to->sizes[which] += (size_t) request->weight;
	to->counted[which] += request->counted ? (size_t) request->weight : 0;
}

static void add_all(stratum *to, const stratum *from)
{
	for (int which = BEFORE; which < SIDES; which++) {
		ARRAY_EACH (request, from->requests[which]) {
			add_request(to, which, *request);
		}
	}
}

static void free_stratum(stratum *of)
{
	ARRAY_FREE(of->requests[BEFORE]);
	ARRAY_FREE(of->requests[AFTER]);
}

/* Returns whether the sides are of one sort, so that their endpoints can be compared. */
static bool choose_divisors(strata *s, const side sides[SIDES])
{
	bool by_request = sides[BEFORE].served && sides[AFTER].served;
	bool by_run = !sides[BEFORE].served && !sides[AFTER].served && sides[BEFORE].scripts && sides[AFTER].scripts;
	bool alike = (by_request || by_run) && !type_is_level(sides->type);
	for (int which = BEFORE; which < SIDES; which++) {
		s->divisors[which] = !alike ? 1 : (double) (by_request ? sides[which].served : sides[which].scripts);
	}
	s->per_request = alike && (by_request || s->divisors[BEFORE] > 1 || s->divisors[AFTER] > 1);
	return alike;
}

typedef ARRAY(const char *) name_list;

static name_list list_folded(const side sides[SIDES])
{
	name_list folded = {0};
	for (int which = BEFORE; which < SIDES; which++) {
		ARRAY_EACH (each, sides[which].data->requests.endpoints) {
			const char *name = profile_string(sides[which].p, each->name);
			if (strstr(name, FOLDING_WILDCARD)) {
				ARRAY_PUSH(folded, name);
			}
		}
	}
	return folded;
}

/* A side that saw fewer paths may not have folded those that the other has. */
static const char *folded_name(const name_list *folded, const char *name)
{
	ARRAY_EACH (each, *folded) {
		if (folding_matches(*each, name)) {
			return *each;
		}
	}
	return name;
}

static int earliest_first(const void *left, const void *right)
{
	const spread_request *a = *(const spread_request *const *) left, *b = *(const spread_request *const *) right;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a, b);
}

static stratum_list sort_by_endpoint(const side sides[SIDES], profile *names, bool alike, stratum *outside)
{
	stratum_list all = {0};
	map places = {0};
	name_list folded = list_folded(sides);
	for (int which = BEFORE; which < SIDES; which++) {
		const profile *p = sides[which].p;
		string_id *ids = memory_alloc(p->strings.entries.count, sizeof(*ids));
		ARRAY_EACH (request, sides[which].data->spreads.requests) {
			if (!request->counted && type_is_counted(sides->type)) {
				continue;
			}
			if (!alike || request->role == ROLE_OUTSIDE) {
				add_request(outside, which, request);
				continue;
			}
			string_id *name = &ids[request->endpoint];
			*name =
				*name ? *name : profile_add_string(names, folded_name(&folded, profile_string(p, request->endpoint)));
			uint64_t *place = map_at(&places, MAP_KEY(*name, is_served(request->role)));
			*place = *place ? *place : all.count + 1;
			stratum *group = ARRAY_AT(all, *place - 1);
			group->name = *name;
			group->overflow = strcmp(profile_string(names, *name), SONDE_LABEL_OVERFLOW) == 0;
			group->role = MAX(group->role, request->role);
			add_request(group, which, request);
		}
		free(ids);
	}
	ARRAY_FREE(folded);
	map_free(&places);
	return all;
}

/* Returns whether both sides did the very same jobs. */
static bool study_mix(strata *s, const stratum_list *all)
{
	size_t shared = 0;
	double in_suite = 0, named[SIDES] = {s->divisors[BEFORE], s->divisors[AFTER]};
	bool equal = true, same_jobs = true;
	s->same_mix = true;
	ARRAY_EACH (each, *all) {
		double old = (double) each->sizes[BEFORE], new = (double) each->sizes[AFTER];
		bool as_many = each->sizes[BEFORE] == each->sizes[AFTER];
		s->same_mix &= old * s->divisors[AFTER] == new * s->divisors[BEFORE];
		same_jobs &= as_many || each->role != ROLE_JOB;
		if (each->overflow) {
			named[BEFORE] -= old;
			named[AFTER] -= new;
		} else if (stratum_fewest(each) && strata_counts(s, each)) {
			shared++;
			equal &= as_many;
			in_suite += as_many && old < STRATA_REQUESTS_MIN ? old : 0;
		}
	}
	double fewest = MIN(named[BEFORE], named[AFTER]);
	s->replayed =
		(shared && equal) || in_suite >= SUITE_SHARE * fewest || (shared <= 1 && fewest < STRATA_REQUESTS_MIN);
	return same_jobs;
}

/* An endpoint of one side is nothing to compare. But paths with an id in them seldom come twice, and are alike as a
 * group; and where no name is shared, as with two scripts, the user means all with all. */
static void pool_unmatched(strata *s)
{
	bool none_shared = true;
	ARRAY_EACH (each, s->compared) {
		none_shared &= !strata_counts(s, each);
	}
	stratum pool = {0};
	ARRAY_EACH (each, s->unmatched) {
		bool rare = each->sizes[BEFORE] + each->sizes[AFTER] < STRATA_REQUESTS_MIN;
		bool as_many = each->sizes[BEFORE] == each->sizes[AFTER];
		each->pooled = strata_counts(s, each) && (none_shared || (s->replayed ? as_many : rare || each->overflow));
		if (each->pooled) {
			pool.role = each->role;
			add_all(&pool, each);
		}
	}
	if (stratum_fewest(&pool) >= (none_shared ? 1 : STRATA_REQUESTS_MIN)) {
		ARRAY_PUSH(s->compared, pool);
		return;
	}
	ARRAY_EACH (each, s->unmatched) {
		each->pooled = false;
	}
	free_stratum(&pool);
}

strata strata_new(const side sides[SIDES], profile *names)
{
	strata s = {.by_run = !sides[BEFORE].served && !sides[AFTER].served};
	stratum outside = {.role = ROLE_OUTSIDE};
	stratum_list all = sort_by_endpoint(sides, names, choose_divisors(&s, sides), &outside);
	bool same_jobs = study_mix(&s, &all);
	ARRAY_EACH (each, all) {
		/* What a run does around its jobs, such as loading each test, depends on which they are. */
		if (stratum_fewest(each) && !each->overflow && (same_jobs || each->role != ROLE_HOST)) {
			ARRAY_PUSH(s.compared, *each);
		} else {
			ARRAY_PUSH(s.unmatched, *each);
		}
	}
	ARRAY_FREE(all);
	s.endpoints = s.compared.count;
	s.same_mix &= !s.unmatched.count;
	pool_unmatched(&s);
	ARRAY_PUSH(s.compared, outside);
	ARRAY_EACH (each, s.compared) {
		ARRAY_SORT(each->requests[BEFORE], earliest_first);
		ARRAY_SORT(each->requests[AFTER], earliest_first);
	}
	return s;
}

bool strata_counts(const strata *in, const stratum *of)
{
	return of->role != ROLE_OUTSIDE && is_served(of->role) != in->by_run;
}

void strata_free(strata *of)
{
	ARRAY_EACH (each, of->compared) {
		free_stratum(each);
	}
	ARRAY_EACH (each, of->unmatched) {
		free_stratum(each);
	}
	ARRAY_FREE(of->compared);
	ARRAY_FREE(of->unmatched);
}
