/* Work of the engine that need not be: exceptions, collections, compiling, autoloading, and waiting for a CPU. */
#include <math.h>

#include "analysis/categories.h"
#include "analysis/caveats.h"
#include "analysis/finders/finders.h"
#include "store/site.h"

#define THROWS_PER_REQUEST_MIN 50
#define THROWS_IN_SCRIPTS_MIN 1000 /* per run, and per second */
/* About the least that a throw costs. It only ranks the finding, since that time is not measured. */
#define THROW_TIME NS_PER_US
#define NOTABLE_SHARE 0.1
#define TIME_MIN (100 * NS_PER_MS)
/* Every framework loads some hundreds of classes for each request. */
#define AUTOLOADING_SHARE_MIN 0.2
#define AUTOLOADING_PER_REQUEST_MIN (10 * NS_PER_MS)
/* With fewer, a cold start could be all of it. */
#define WEB_REQUESTS_MIN 20
#define QUEUE_TIME_MIN (500 * NS_PER_MS)

static bool is_flood(const endpoint *in, int64_t count)
{
	return in->served ? count / in->count >= THROWS_PER_REQUEST_MIN
					  : count / MAX(in->count, in->duration / NS_PER_SECOND) >= THROWS_IN_SCRIPTS_MIN;
}

typedef struct {
	string_id class;
	frame_id site;
	string_id endpoint;
} throw_key;

static void find_floods(search *s)
{
	intern_table keys = {0};
	ranking counts = {0}, in_all = {0};
	ARRAY_EACH (each, s->a->data->stacks) {
		if (each->key.kind == SONDE_SAMPLE_EXCEPTION) {
			throw_key key = {profile_label_value(s->p, each->key.labels, "exception"),
				own_code_site(&s->own, each->key.stack), search_endpoint_name(s, each->key.labels)};
			ranking_at(&counts, intern_add(&keys, &key, sizeof(key)))->self += each->values[0];
			ranking_at(&in_all, MAP_KEY(key.class, key.site))->self += each->values[0];
		}
	}
	ranking_sort_by_self(&counts);
	for (size_t i = 0; i < keys.entries.count; i++) {
		const ranking_row *row = &counts.rows.items[i];
		const throw_key *key = keys.entries.items[row->key].bytes;
		const endpoint *in = search_endpoint(s, key->endpoint);
		ranking_row *whole = ranking_at(&in_all, MAP_KEY(key->class, key->site));
		if (!in || !is_flood(in, row->self) || whole->self < s->requests || whole->total++) {
			continue;
		}
		char *per = search_per(s, in);
		char *text = memory_printf("%s is thrown %s times %s.", profile_string(s->p, key->class),
			units_count(llround((double) row->self / (double) in->count)).text, per);
		search_add(s,
			(finding){FINDING_EXCEPTIONS, text, key->site, .count = whole->self,
				.weight = fmin((double) whole->self * THROW_TIME / (double) MAX(s->duration, 1), 1),
				.endpoint = in->name, .command = search_endpoint_command(s, "report -t exceptions", in->name)});
		free(per);
	}
	ranking_free(&in_all);
	ranking_free(&counts);
	intern_free(&keys);
}

typedef struct {
	int64_t time;
	frame_id site; /* that leads to the most of it */
} category_cost;

static void sum_categories(search *s, category_cost costs[CATEGORY_COUNT])
{
	category_position *positions = categories_locate(s->p);
	ranking sites = {0};
	ARRAY_EACH (each, s->a->data->stacks) {
		category_kind kind = positions[each->key.stack].kind;
		int64_t time = measure_of(type_sampled_measure(TYPE_WALL), each->key.kind, each->values);
		if (time && (kind == CATEGORY_GC || kind == CATEGORY_COMPILATION || kind == CATEGORY_AUTOLOADING)) {
			costs[kind].time += time;
			frame_id site = own_code_site(&s->own, positions[each->key.stack].caller);
			ranking_at(&sites, MAP_KEY(kind, site))->self += site_has_source(s->p, site) ? time : 0;
		}
	}
	ranking_sort_by_self(&sites);
	ARRAY_EACH (row, sites.rows) {
		frame_id *site = &costs[KEY_HIGH(row->key)].site;
		*site = *site || !row->self ? *site : KEY_LOW(row->key);
	}
	ranking_free(&sites);
	free(positions);
}

/* The engine's time is not kept by endpoint, so it is a share of all wall time. */
static double share_of(const search *s, int64_t time)
{
	int64_t wall = profile_total(s->p, TYPE_WALL);
	return fmin((double) time / (double) (wall ? wall : MAX(s->duration, 1)), 1);
}

/* Events have no stacks, so a filter on frames leaves only the samples to go by. */
static int64_t time_of(const search *s, int64_t by_events, int64_t by_samples)
{
	return s->only && (s->only->focus.count || s->only->ignore.count) ? MIN(by_events, by_samples) : by_events;
}

static bool is_notable(const search *s, int64_t time)
{
	return time >= TIME_MIN && share_of(s, time) >= NOTABLE_SHARE;
}

static void add(search *s, finding_kind kind, char *text, category_cost cost, const char *focus)
{
	search_add(s,
		(finding){kind, text, cost.site, .time = cost.time, .weight = share_of(s, cost.time),
			.command = search_command("report --focus", focus)});
}

static void find_collections(search *s, category_cost sampled)
{
	event_sums runs = s->a->data->events[SONDE_EVENT_GC];
	category_cost cost = {runs.count ? time_of(s, runs.duration, sampled.time) : sampled.time, sampled.site};
	if (!is_notable(s, cost.time)) {
		return;
	}
	buffer text = {0};
	buffer_printf(&text, "The cycle collector took %s", units_duration(cost.time).text);
	if (cost.time == runs.duration) {
		buffer_printf(&text, " in %s run%s, and freed %s values", units_count(runs.count).text,
			units_plural(runs.count), units_count(runs.value).text);
	}
	buffer_add_text(&text, cost.site ? ". This line sets off the most of it." : ".");
	add(s, FINDING_GC, text.data, cost, SONDE_MARKER_GC);
}

static void find_compilation(search *s, category_cost sampled, int64_t web)
{
	const recompilations *again = &s->a->data->recompilations;
	event_sums evals = s->a->data->events[SONDE_EVENT_EVAL];
	if (is_notable(s, time_of(s, again->duration, sampled.time))) {
		bool off = again->without_opcache > again->duration / 2;
		char *text =
			memory_printf("Files that their process had compiled before were compiled %s more times, in %s. %s",
				units_count(again->count).text, units_duration(again->duration).text,
				off ? "Opcache is off: turn it on." : "Opcache is full, or the files keep changing.");
		add(s, FINDING_COMPILATION, text, (category_cost){again->duration, sampled.site}, SONDE_MARKER_COMPILE);
	} else if (web >= WEB_REQUESTS_MIN && evals.count >= web &&
		is_notable(s, time_of(s, evals.duration, sampled.time))) {
		char *text = memory_printf("eval() compiles for %s per request, which opcache cannot save. A template engine "
								   "does that when its cache is off.",
			units_duration(evals.duration / web).text);
		add(s, FINDING_COMPILATION, text, (category_cost){evals.duration, sampled.site}, SONDE_MARKER_COMPILE);
	}
}

static void find_autoloading(search *s, category_cost cost, int64_t web)
{
	if (web >= WEB_REQUESTS_MIN && cost.time / web >= AUTOLOADING_PER_REQUEST_MIN &&
		share_of(s, cost.time) >= AUTOLOADING_SHARE_MIN) {
		char *text = memory_printf("Loading classes takes %s per request. An authoritative class map or "
								   "opcache.preload would save most of it.",
			units_duration(cost.time / web).text);
		add(s, FINDING_AUTOLOADING, text, cost, "(?i)autoload|classloader");
	}
}

static void find_overload(search *s)
{
	int64_t queued = analysis_time(s->a, SONDE_SAMPLE_QUEUE);
	if (queued >= QUEUE_TIME_MIN && caveats_is_overloaded(s->a)) {
		char *text = memory_printf("PHP was ready to run for %s, but had no CPU: the machine or its quota was full. "
								   "Every other time is longer for it.",
			units_duration(queued).text);
		search_add(s,
			(finding){FINDING_OVERLOADED, text, .time = queued, .weight = share_of(s, queued),
				.command = memory_strdup("report -t cpu")});
	}
}

void find_in_engine(search *s)
{
	category_cost costs[CATEGORY_COUNT] = {0};
	sum_categories(s, costs);
	int64_t web = s->a->requests->served - s->a->requests->in_workers;
	find_floods(s);
	find_collections(s, costs[CATEGORY_GC]);
	find_compilation(s, costs[CATEGORY_COMPILATION], web);
	find_autoloading(s, costs[CATEGORY_AUTOLOADING], web);
	find_overload(s);
}
