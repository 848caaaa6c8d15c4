/* The first sight of a version is a deploy. The difficulty is an older version that shows again: that may be a
 * rollback, or only a worker that lingers, or a host that the deploy has not reached. */
#include "analysis/deploys.h"

#include <string.h>

#include "util/text.h"
#include "util/units.h"

/* Processes that are alive together have written up to about the same moment. */
#define JITTER (3 * NS_PER_SECOND)
/* A shorter silence, beside ten times as much presence, does not interrupt a version. */
#define PAUSE_MAX (60 * NS_PER_SECOND)
/* A version that has come back, and stays for this long, is more than a stray job. */
#define STAY_MIN (60 * NS_PER_SECOND)
/* Hosts that never got the new version must be alone for this long before it counts as withdrawn. */
#define WITHDRAWN_AFTER (600 * NS_PER_SECOND)
#define NEVER INT64_MAX

/* A time in which one version was there without a break. */
typedef struct {
	size_t version;
	time_span span;
	int64_t last_start; /* of a presence in it */
	int64_t next; /* when the version's next run starts */
} run;

/* One service in one environment. Versions are numbered in the order of their first sight. */
typedef struct {
	deploys *to;
	size_t first_release;
	ARRAY(run) runs;
	size_t *run_of; /* by row */
	ARRAY(size_t) latest; /* by version: its last run so far */
	size_t current, previous;
	int64_t since; /* the last deploy */
	map hosted; /* by host and version */
} course;

static release *release_at(const course *c, size_t version)
{
	return &c->to->releases.items[c->first_release + version];
}

static void find_runs(course *c, const presence *rows, size_t count)
{
	map versions = {0}; /* by text: its number + 1 */
	for (size_t i = 0; i < count; i++) {
		const presence *row = &rows[i];
		uint64_t *number = map_at(&versions, (uintptr_t) row->version);
		*number = *number ? *number : c->latest.count + 1;
		size_t version = *number - 1;
		run *last = version < c->latest.count ? &c->runs.items[c->latest.items[version]] : NULL;
		if (!last) {
			ARRAY_PUSH(c->to->releases, (release){row->service, row->env, row->version, row->span});
		}
		time_span_merge(&release_at(c, version)->span, row->span);
		if (last && row->span.first - last->span.last <= MIN((last->span.last - last->span.first) / 10, PAUSE_MAX)) {
			time_span_merge(&last->span, row->span);
			last->last_start = row->span.first;
		} else {
			if (last) {
				last->next = row->span.first;
			}
			*ARRAY_AT(c->latest, version) = c->runs.count;
			ARRAY_PUSH(c->runs, (run){version, row->span, row->span.first, NEVER});
		}
		c->run_of[i] = c->latest.items[version];
	}
	map_free(&versions);
}

static uint64_t host_key(const presence *row, size_t version)
{
	return map_mix((uintptr_t) row->host) + version;
}

static bool host_stayed(const course *c, const presence *row, size_t version)
{
	return map_get(&c->hosted, host_key(row, version)) && !map_get(&c->hosted, host_key(row, c->current));
}

/* Whether the row's version, which is older than the current one, takes over from it. */
static bool takes_over(const course *c, const presence *row, const run *older)
{
	const run *current = &c->runs.items[c->latest.items[c->current]];
	bool came_back = older->span.first > c->since;
	if (!came_back && (older->version != c->previous || row->span.first <= current->last_start)) {
		return false;
	}
	bool more_versions = c->first_release + c->latest.count < c->to->releases.count;
	int64_t next = MIN(current->next, more_versions ? release_at(c, c->latest.count)->span.first : NEVER);
	int64_t alone = MIN(older->span.last, next) - MAX(current->span.last, older->span.first);
	int64_t together = MAX(current->span.last - MAX(older->span.first, c->since), 0);
	if (host_stayed(c, row, older->version) && alone < WITHDRAWN_AFTER) {
		return false;
	}
	if (next != NEVER) {
		return alone >= together || (came_back && current->next == NEVER && alone > JITTER);
	}
	return !together || alone > JITTER || (came_back && alone > -JITTER && together > STAY_MIN);
}

static void change_to(course *c, size_t version, int64_t time)
{
	const release *to = release_at(c, version);
	ARRAY_PUSH(c->to->all, (deploy){time, to->service, to->env, release_at(c, c->current)->version, to->version});
	c->previous = c->current;
	c->current = version;
	c->since = time;
}

/* Nothing need start at a rollback: the older version's workers may have been there all along, and history knows only
 * the first and last moment of each hour. */
static void notice_withdrawal(course *c, int64_t until)
{
	time_span current = c->runs.items[c->latest.items[c->current]].span;
	time_span older = c->runs.items[c->latest.items[c->previous]].span;
	if (older.first <= c->since &&
		MIN(older.last, until) - current.last >= MAX(current.last - c->since, WITHDRAWN_AFTER)) {
		change_to(c, c->previous, current.last);
	}
}

static void follow(deploys *to, const presence *rows, size_t count)
{
	course c = {to, to->releases.count, .run_of = memory_alloc(count, sizeof(size_t)), .since = rows->span.first};
	find_runs(&c, rows, count);
	c.latest.count = 0;
	for (size_t i = 0; i < count; i++) {
		const presence *row = &rows[i];
		const run *own = &c.runs.items[c.run_of[i]];
		bool is_new = own->version == c.latest.count;
		*ARRAY_AT(c.latest, own->version) = c.run_of[i];
		const run *current = &c.runs.items[c.latest.items[c.current]];
		if (is_new && row->resumed && !c.current && row->span.first < current->span.last) {
			/* Both were there before the data begins, and the newer is the one that stays. */
			c.current = release_at(&c, own->version)->span.last > release_at(&c, 0)->span.last ? own->version : 0;
			c.previous = c.current;
			c.since = row->span.first;
		} else if (is_new && i) {
			notice_withdrawal(&c, row->span.first);
			change_to(&c, own->version, row->span.first);
		} else if (own->version != c.current && takes_over(&c, row, own)) {
			/* A version that never left has no moment of return, but for that at which a host went back to it. */
			int64_t left = MIN(host_stayed(&c, row, own->version) ? NEVER : row->span.first, current->span.last);
			change_to(&c, own->version, own->span.first > c.since ? own->span.first : MAX(left, c.since));
		}
		*map_at(&c.hosted, host_key(row, own->version)) = true;
	}
	notice_withdrawal(&c, NEVER);
	map_free(&c.hosted);
	ARRAY_FREE(c.latest);
	ARRAY_FREE(c.runs);
	free(c.run_of);
}

/* Rows without a version make groups of their own. */
static int compare_groups(const presence *a, const presence *b)
{
	int order = COMPARE(!*a->version, !*b->version);
	order = order ? order : strcmp(a->service, b->service);
	return order ? order : strcmp(a->env, b->env);
}

static int compare_rows(const void *left, const void *right)
{
	const presence *a = left, *b = right;
	int order = compare_groups(a, b);
	order = order ? order : COMPARE(a->span.first, b->span.first);
	order = order ? order : COMPARE(a->span.last, b->span.last);
	order = order ? order : strcmp(a->version, b->version);
	return order ? order : strcmp(a->host, b->host);
}

static int compare_releases(const void *left, const void *right)
{
	const release *a = left, *b = right;
	int order = COMPARE(a->span.first, b->span.first);
	return order ? order : strcmp(a->service, b->service);
}

static int compare_deploys(const void *left, const void *right)
{
	const deploy *a = left, *b = right;
	int order = COMPARE(a->time, b->time);
	return order ? order : strcmp(a->service, b->service);
}

deploys deploys_new(presences *seen)
{
	deploys found = {0};
	ARRAY_SORT(seen->all, compare_rows);
	const presence *rows = seen->all.items;
	for (size_t first = 0, end = 0; first < seen->all.count && *rows[first].version; first = end) {
		while (end < seen->all.count && compare_groups(&rows[first], &rows[end]) == 0) {
			end++;
		}
		follow(&found, rows + first, end - first);
	}
	ARRAY_SORT(found.releases, compare_releases);
	ARRAY_SORT(found.all, compare_deploys);
	return found;
}

void deploys_free(deploys *of)
{
	ARRAY_FREE(of->releases);
	ARRAY_FREE(of->all);
}

bool deploy_bears_on(const deploy *each, const filter *only)
{
	return filter_allows(only, "service", each->service) && filter_allows(only, "env", each->env);
}
