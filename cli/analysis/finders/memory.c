/* Heaps that keep growing, and requests that died of one. */
#include <math.h>
#include <string.h>

#include "analysis/finders/finders.h"
#include "store/site.h"

#define LEAK_BYTES_MIN (256 << 10) /* for each heap */
#define LEAK_REQUESTS_MIN 10
/* A script that fills its memory for less than this may just be loading its data. */
#define LEAK_DURATION_MIN (30 * NS_PER_SECOND)
#define DEATHS_SHOWN 3
#define KEEPERS_SHOWN 5
#define KEEPER_SHARE_MIN 0.05 /* of all growth */
#define DEATH_SHARE_MIN 0.2 /* of the heap */

static frame_id site_of_growth(search *s, const growth_site *of)
{
	frame_id own = own_code_line(&s->own, of->stack);
	return own ? own : of->site;
}

/* The array that has grown the most is the likely keeper of the rest. One that has not moved may be from the start. */
static const growth_site *keeper_of(const growth_trend *trend)
{
	ARRAY_EACH (each, trend->sites) {
		if (each->container && each->bytes > 0) {
			return each;
		}
	}
	return NULL;
}

/* Says which line it is. */
static frame_id blame(search *s, const growth_trend *trend, buffer *text)
{
	const growth_site *largest = trend->sites.count ? trend->sites.items : NULL, *keeper = keeper_of(trend);
	frame_id site = largest && largest->bytes > 0 ? site_of_growth(s, largest) : 0;
	if (!site) {
		return 0;
	}
	if (keeper && site_of_growth(s, keeper) == site) {
		buffer_add_text(text, " This line adds to an array or string that keeps growing.");
		return site;
	}
	buffer_add_text(text, " This line allocates most of what stays.");
	if (keeper) {
		buffer_printf(
			text, " The array that grows at %s may keep it.", site_describe(s->p, site_of_growth(s, keeper)).text);
	}
	return site;
}

static bool is_leak(const growth_trend *trend, bool per_request)
{
	return trend->heaps > trend->level && trend->bytes / trend->heaps >= LEAK_BYTES_MIN &&
		(per_request ? trend->requests >= LEAK_REQUESTS_MIN : trend->duration / trend->heaps >= LEAK_DURATION_MIN);
}

static void add_outlook(search *s, const growth_trend *trend, bool per_request, buffer *text)
{
	const char *unit = growth_unit(s->a->requests, per_request);
	buffer_printf(text, "The heap grows by %s per %s", units_bytes(llround(trend->rate)).text, unit);
	if (trend->units_left) {
		buffer_printf(text, ", and would reach its limit of %s in %s more %ss", units_bytes(trend->limit).text,
			units_count(trend->units_left).text, unit);
	}
	buffer_add_byte(text, '.');
}

static void guess_leak(search *s, const growth_trend *trend, bool per_request)
{
	buffer text = {0};
	add_outlook(s, trend, per_request, &text);
	frame_id site = blame(s, trend, &text);
	double share = (double) trend->bytes / (double) trend->heaps / (double) MAX(trend->used, 1);
	search_add(s,
		(finding){FINDING_LEAK, text.data, site, .bytes = trend->bytes, .weight = fmin(share, 1),
			.command = memory_strdup("report -t heap")});
}

static void add_keeper(search *s, const retainer *row, buffer *text)
{
	char *holdings = retainer_holdings(s->p, row);
	buffer_printf(text, "%s keeps %s", row->path, units_bytes(row->bytes).text);
	buffer_printf(text, *holdings ? " (%s)" : "%s", holdings);
	free(holdings);
}

/* `trend` is NULL if only the retentions show growth. */
static void add_leak(search *s, const retainer *row, const growth_trend *trend, bool per_request)
{
	const retainers *found = &s->a->retainers;
	string_id job = s->a->requests->in_workers ? row->endpoint : 0;
	buffer text = {0};
	add_keeper(s, row, &text);
	if (row->has_growth) {
		char *name = row->per_endpoint ? search_name(s, row->endpoint) : NULL;
		buffer_printf(&text, ", and grows by %s per %s%s%s", units_bytes(llround(row->rate)).text,
			retainers_unit(found), name ? " of " : "", name ? name : "");
		free(name);
	}
	buffer_add_text(&text, row->site ? ". This line allocates most of it." : ".");
	if (row->shared_with) {
		buffer_printf(&text, " It is shared with %s.", row->shared_with);
	}
	if (trend) {
		buffer_add_byte(&text, ' ');
		add_outlook(s, trend, per_request, &text);
	}
	search_add(s,
		(finding){FINDING_LEAK, text.data, row->site, .bytes = row->bytes, .endpoint = job,
			.weight = (double) row->bytes / (double) MAX(found->bytes, row->bytes),
			.command = memory_strdup("report -t retained")});
}

/* With one retention of each heap, a keeper's size has to stand for its growth. Returns how many it has named. */
static size_t name_keepers(search *s, const growth_trend *trend, bool per_request)
{
	const retainers *found = &s->a->retainers;
	double whole = 0;
	size_t named = 0;
	ARRAY_EACH (row, found->all) {
		whole += (double) MAX(found->paired ? row->growth : row->bytes, 0);
	}
	double least = trend && !found->paired ? (double) trend->bytes / KEEPERS_SHOWN : KEEPER_SHARE_MIN * whole;
	ARRAY_EACH (row, found->all) {
		int64_t gain = found->paired ? row->growth : row->bytes;
		if (!row->meaning && named < KEEPERS_SHOWN && (double) gain >= least &&
			gain >= (trend ? 1 : LEAK_BYTES_MIN * found->paired)) {
			add_leak(s, row, named++ ? NULL : trend, per_request);
		}
	}
	return named;
}

static void find_leaks(search *s)
{
	const growth *trends = &s->a->growth;
	bool workers = is_leak(&trends->per_request, true), scripts = is_leak(&trends->per_second, false);
	/* Two retentions show a leak where the trend cannot: in a short run, or one that let go of it at its end. */
	const retainers *found = &s->a->retainers;
	bool stood_still = trends->per_request.heaps && trends->per_request.level == trends->per_request.heaps;
	bool shown = found->jobs >= LEAK_REQUESTS_MIN && found->later_jobs <= found->jobs && !stood_still;
	const growth_trend *first = workers ? &trends->per_request : scripts ? &trends->per_second : NULL;
	if ((first || shown) && !name_keepers(s, first, workers) && first) {
		guess_leak(s, first, workers);
	}
	if (workers && scripts) {
		guess_leak(s, &trends->per_second, false);
	}
}

/* Names what kept the most at an endpoint's last death that was copied, and returns whether it has. */
static bool add_keeper_at_death(search *s, string_id name, buffer *text)
{
	thread_retentions death = {0};
	ARRAY_EACH (each, s->a->data->retentions.deaths) {
		death.last = search_endpoint_name(s, each->paths.heap.labels) == name ? *each : death.last;
	}
	retainers found = retainers_new(s->p, &death, death.last.paths.heap.segment != NULL);
	const retainer *row = found.all.items;
	bool named = found.all.count && !row->meaning && (double) row->bytes >= DEATH_SHARE_MIN * (double) found.bytes;
	if (named) {
		buffer_add_byte(text, ' ');
		add_keeper(s, row, text);
		buffer_add_byte(text, '.');
	}
	retainers_free(&found);
	return named;
}

static const profile_heap *last_heap(const search *s, string_id name)
{
	const snapshots *deaths = &s->a->data->heaps.deaths;
	for (size_t i = deaths->count; i-- > 0;) {
		if (search_endpoint_name(s, deaths->items[i].heap.labels) == name) {
			return &deaths->items[i].heap;
		}
	}
	return NULL;
}

/* The row's key is a frame, and `self` its bytes. */
static ranking_row largest_site(search *s, const profile_heap *heap)
{
	ranking sites = {0};
	for (size_t i = 0; heap && i < heap->count; i++) {
		frame_id site = own_code_site(&s->own, heap->items[i].stack);
		ranking_at(&sites, site)->self += site_has_source(s->p, site) ? heap->items[i].bytes : 0;
	}
	ranking_sort_by_self(&sites);
	ranking_row largest = sites.rows.count ? sites.rows.items[0] : (ranking_row){0};
	ranking_free(&sites);
	return largest;
}

/* The line that was refused is seldom the one that filled the heap, unless it asked for more than that one has. */
static void add_deaths(search *s, string_id name, int64_t count, const profile_event *last)
{
	const profile_heap *heap = last_heap(s, name);
	ranking_row largest = largest_site(s, heap);
	int64_t asked = last->value / MAX(last->count, 1);
	bool filled = largest.self > asked;
	largest.self = heap ? MIN(largest.self, heap->used) : 0; /* it is an estimate */
	buffer text = {0};
	char *subject = search_name(s, name);
	buffer_printf(&text, "%s died at the memory limit", subject);
	free(subject);
	if (heap && heap->limit) {
		buffer_printf(&text, " of %s", units_bytes(heap->limit).text);
	}
	buffer_printf(&text, count == 1 ? " once%.0s." : " %s times.", units_count(count).text);
	if (filled || asked) {
		buffer_printf(&text, " This line %s %s.", filled ? "had allocated" : "asked for",
			units_bytes(filled ? largest.self : asked).text);
	}
	const char *more = add_keeper_at_death(s, name, &text) ? "report -t retained" : "report -t heap-peak";
	search_add(s,
		(finding){FINDING_MEMORY_LIMIT, text.data,
			filled ? (frame_id) largest.key : own_code_site(&s->own, last->stack),
			.bytes = heap ? MAX(heap->used, asked) : asked,
			.weight = 1 + (double) count / (double) MAX(s->requests, count), /* a death comes before any delay */
			.endpoint = name, .command = search_endpoint_command(s, more, name)});
}

static void find_deaths(search *s)
{
	ranking deaths = {0}; /* by endpoint: their number in `self`, and the index of the last in `total` */
	const profile_event *events = s->a->data->fatal_errors.items;
	for (size_t i = 0; i < s->a->data->fatal_errors.count; i++) {
		if (strcmp(profile_string(s->p, events[i].text), SONDE_FATAL_MEMORY_LIMIT) == 0) {
			ranking_row *row = ranking_at(&deaths, search_endpoint_name(s, events[i].labels));
			row->total = !row->self || events[i].start >= events[row->total].start ? (int64_t) i : row->total;
			sum_add(&row->self, events[i].count);
		}
	}
	ranking_sort_by_self(&deaths);
	for (size_t i = 0; i < MIN(DEATHS_SHOWN, deaths.rows.count); i++) {
		const ranking_row *row = &deaths.rows.items[i];
		add_deaths(s, (string_id) row->key, row->self, &events[row->total]);
	}
	ranking_free(&deaths);
}

void find_in_memory(search *s)
{
	find_deaths(s);
	find_leaks(s);
}
