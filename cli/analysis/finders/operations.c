/* Operations that are repeated, slow, or wait for a lock. */
#include <math.h>
#include <string.h>

#include "analysis/finders/finders.h"
#include "store/site.h"
#include "util/text.h"

/* Of its endpoint's time, and of all time. */
#define ENDPOINT_SHARE_MIN 0.05
#define SHARE_MIN 0.01
/* Per request. A library's own loop is seldom the user's to change, and a script's is often its very purpose. */
#define REPEATS_MIN 10
#define MANY_REPEATS 50
#define REPEATED_TIME_MIN (5 * NS_PER_MS)
/* So many round trips cost too much as soon as the server is on another machine. */
#define CHEAP_REPEATS_MIN 30
#define CHEAP_SCRIPT_REPEATS_MIN 100 /* per run, and per second: a loop that polls is slower */
/* Per call. */
#define SLOW_LOCK (5 * NS_PER_MS)
#define SLOW_NEARBY (20 * NS_PER_MS)
#define SLOW_REMOTE (40 * NS_PER_MS)
/* In all: less is one hiccup. */
#define SLOW_TIME_MIN (100 * NS_PER_MS)

typedef struct {
	int64_t count, time;
	int64_t overlap; /* of calls that ran side by side: the part of `time` that nobody waited for */
} call_sums;

/* The calls of one operation from one line. All paths of an HTTP host count as one operation. */
typedef struct {
	const operation_cost *cost; /* the first */
	bool several;
	frame_id asker;
	call_sums sums;
	ranking callers; /* of the asker's function, by frame: their calls */
	/* Where it costs the most, of the endpoints in which it is a fault. */
	finding_kind kind;
	const endpoint *worst;
	call_sums in_worst;
	size_t endpoints;
} suspect;

typedef struct {
	uint32_t suspect;
	const endpoint *in;
	call_sums sums;
} sighting;

typedef struct {
	ARRAY(suspect) all;
	ARRAY(sighting) sightings;
	/* These give an index, the last + 1. */
	intern_table keys;
	map costs, sighting_places;
} suspects;

static int64_t waited(call_sums sums)
{
	return sums.time - sums.overlap;
}

static void add_sums(call_sums *to, call_sums added)
{
	*to = (call_sums){to->count + added.count, to->time + added.time, to->overlap + added.overlap};
}

static frame_id caller_of(const profile *p, stack_id stack, frame_id frame)
{
	while (stack && p->stacks.items[stack].frame != frame) {
		stack = profile_stack_parent(p, stack);
	}
	return p->stacks.items[profile_stack_parent(p, stack)].frame;
}

static void add_calls(const search *s, suspects *to, const cells *table, const cell *of, call_sums added)
{
	const endpoint *in = search_endpoint(s, search_endpoint_name(s, of->key.labels));
	if (!in) {
		return;
	}
	const operation_costs *costs = &s->a->operations;
	const operation_cost *cost = &costs->all.items[map_get(&to->costs, cells_detail(table, of->key.detail)->operation)];
	const profile_operation *operation = profile_operation_at(s->p, cost->id);
	string_id host = operation->kind == SONDE_OPERATION_HTTP ? operation->target : 0;
	frame_id asker = (frame_id) map_get(&costs->askers, of->key.stack);
	uint32_t key[] = {host, host ? 0 : cost->id, asker}, index = intern_add(&to->keys, key, sizeof(key));
	suspect *own = ARRAY_AT(to->all, index);
	own->cost = own->cost ? own->cost : cost;
	own->several |= own->cost != cost;
	own->asker = asker;
	add_sums(&own->sums, added);
	ranking_at(&own->callers, caller_of(s->p, of->key.stack, asker))->self += added.count;

	uint64_t *place = map_at(&to->sighting_places, MAP_KEY(index, in->name));
	if (!*place) {
		ARRAY_PUSH(to->sightings, (sighting){index, in, {0}});
		*place = to->sightings.count;
	}
	add_sums(&to->sightings.items[*place - 1].sums, added);
}

static int costliest_first(const void *left, const void *right)
{
	const sighting *a = left, *b = right;
	int order = COMPARE(waited(b->sums), waited(a->sums));
	return order ? order : COMPARE(MAP_KEY(a->suspect, a->in->name), MAP_KEY(b->suspect, b->in->name));
}

static suspects list_suspects(const search *s)
{
	const operations *from = &s->a->data->operations;
	suspects found = {0};
	for (size_t i = 0; i < s->a->operations.all.count; i++) {
		*map_at(&found.costs, s->a->operations.all.items[i].id) = i;
	}
	ARRAY_EACH (each, from->calls) {
		if (each->key.kind == SONDE_SAMPLE_OPERATION) {
			add_calls(s, &found, &from->calls, each, (call_sums){each->values[0], each->values[1], 0});
		}
	}
	ARRAY_EACH (each, from->overlaps) {
		add_calls(s, &found, &from->overlaps, each, (call_sums){.overlap = each->values[0]});
	}
	ARRAY_SORT(found.sightings, costliest_first);
	intern_free(&found.keys);
	map_free(&found.costs);
	map_free(&found.sighting_places);
	return found;
}

static bool is_lock(sonde_operation_kind kind, const char *text)
{
	return kind == SONDE_OPERATION_LOCK
		? strcmp(text, "session write") != 0
		: kind == SONDE_OPERATION_SQL && (strcasestr(text, "GET_LOCK(") || strcasestr(text, "pg_advisory_"));
}

/* These wait for work to arrive, as they are meant to. */
static bool is_poll(sonde_operation_kind kind, const char *text)
{
	static const char *const commands[] = {
		"BLPOP", "BRPOP", "BLMOVE", "BLMPOP", "BRPOPLPUSH", "BZPOPMIN", "BZPOPMAX", "BZMPOP", "XREAD", "XREADGROUP"};
	bool found = false;
	for (size_t i = 0; kind == SONDE_OPERATION_CACHE && i < COUNT_OF(commands); i++) {
		found |= strcasecmp(text, commands[i]) == 0;
	}
	return found;
}

static bool is_query(const char *text)
{
	text += strspn(text, "( ");
	return strncasecmp(text, "SELECT", strlen("SELECT")) == 0 || strncasecmp(text, "WITH", strlen("WITH")) == 0;
}

static bool is_round_trip(sonde_operation_kind kind, const char *text)
{
	return kind == SONDE_OPERATION_SQL ? is_query(text)
									   : kind == SONDE_OPERATION_HTTP || kind == SONDE_OPERATION_PROCESS;
}

static int64_t requests_of(const search *s, const endpoint *of)
{
	return (int64_t) map_get(&s->a->operations.seen.by_endpoint, of->name);
}

static bool is_repeated(search *s, const suspect *of, const sighting *seen, bool costly)
{
	const profile_operation *operation = profile_operation_at(s->p, of->cost->id);
	int64_t count = requests_of(s, seen->in), repeats = seen->sums.count / count, time = waited(seen->sums);
	bool own = own_code_has(&s->own, of->asker), served = seen->in->served;
	if (seen->sums.overlap > time) {
		return false; /* side by side, as they should be */
	}
	if (costly && repeats >= (own && served ? REPEATS_MIN : MANY_REPEATS) && time / count >= REPEATED_TIME_MIN) {
		return true;
	}
	return own && is_round_trip(operation->kind, profile_string(s->p, operation->text)) &&
		of->sums.count >= s->requests &&
		(served ? repeats >= CHEAP_REPEATS_MIN
				: repeats >= CHEAP_SCRIPT_REPEATS_MIN &&
					seen->sums.count / CHEAP_SCRIPT_REPEATS_MIN >= seen->in->duration / NS_PER_SECOND);
}

/* Returns whether these calls in one endpoint are a fault, and which. */
static bool judge(search *s, const suspect *of, const sighting *seen, finding_kind *verdict)
{
	const profile_operation *operation = profile_operation_at(s->p, of->cost->id);
	sonde_operation_kind kind = operation->kind;
	const char *text = profile_string(s->p, operation->text);
	if (!seen->sums.count || !requests_of(s, seen->in) || strcmp(text, SONDE_LABEL_OVERFLOW) == 0 ||
		is_poll(kind, text)) {
		return false;
	}
	int64_t each = seen->sums.time / seen->sums.count;
	bool costly = (double) waited(seen->sums) >= ENDPOINT_SHARE_MIN * (double) seen->in->duration &&
		(double) waited(of->sums) >= SHARE_MIN * (double) s->duration;
	bool lasting = costly && waited(of->sums) >= SLOW_TIME_MIN;
	bool remote = kind == SONDE_OPERATION_HTTP || kind == SONDE_OPERATION_PROCESS || kind == SONDE_OPERATION_NETWORK;
	*verdict = is_lock(kind, text) && lasting && each >= SLOW_LOCK ? FINDING_LOCK
		: is_repeated(s, of, seen, costly)                         ? FINDING_REPEATED_OPERATION
																   : FINDING_SLOW_OPERATION;
	return *verdict != FINDING_SLOW_OPERATION || (lasting && each >= (remote ? SLOW_REMOTE : SLOW_NEARBY));
}

/* The loop is often one call further out. */
static void describe_caller(search *s, suspect *of, buffer *to)
{
	ranking_sort_by_self(&of->callers);
	ranking_row first = of->callers.rows.items[0];
	if (2 * first.self > of->sums.count && own_code_has(&s->own, (frame_id) first.key)) {
		buffer_printf(to, " It is called from %s.", site_describe(s->p, (frame_id) first.key).text);
	}
}

static char *describe(search *s, suspect *of)
{
	const char *host = profile_string(s->p, profile_operation_at(s->p, of->cost->id)->target);
	char *name = of->several ? memory_printf("HTTP to %s", host) : search_brief(profile_string(s->p, of->cost->name));
	char *per = search_per(s, of->worst);
	int64_t count = requests_of(s, of->worst);
	units_text time = units_duration(MIN(waited(of->in_worst), of->worst->duration) / count);
	buffer text = {0};
	if (of->kind == FINDING_REPEATED_OPERATION) {
		buffer_printf(&text, "%s runs %s times and takes %s %s", name,
			units_count(llround((double) of->in_worst.count / (double) count)).text, time.text, per);
	} else {
		buffer_printf(&text, "%s %s %s a call", name, of->kind == FINDING_LOCK ? "waits" : "takes",
			units_duration(of->in_worst.time / of->in_worst.count).text);
		buffer_printf(&text, of->in_worst.count == count ? ", once%.0s %s" : ", and %s %s", time.text, per);
	}
	if (of->endpoints > 1) {
		buffer_printf(
			&text, "; likewise in %zu more endpoint%s", of->endpoints - 1, units_plural((int64_t) of->endpoints - 1));
	}
	buffer_add_byte(&text, '.');
	if (of->kind == FINDING_REPEATED_OPERATION) {
		describe_caller(s, of, &text);
	}
	free(per);
	free(name);
	return text.data;
}

static char *command_for(const search *s, const suspect *of)
{
	function_id id = profile_frame_at(s->p, of->asker)->function;
	bool is_script = profile_function_at(s->p, id)->kind == SONDE_FUNCTION_FILE;
	const char *function = is_script ? site_short_name(s->p, id) : profile_function_name(s->p, id);
	return of->kind == FINDING_REPEATED_OPERATION ? search_command("report -t operations --function", function)
												  : search_command("report --by operation --focus", function);
}

void find_in_operations(search *s)
{
	suspects found = list_suspects(s);
	ARRAY_EACH (seen, found.sightings) {
		suspect *each = ARRAY_AT(found.all, seen->suspect);
		finding_kind kind;
		if (!judge(s, each, seen, &kind)) {
			continue;
		}
		if (!each->worst) {
			each->kind = kind;
			each->worst = seen->in;
			each->in_worst = seen->sums;
		}
		each->endpoints += kind == each->kind;
	}
	ARRAY_EACH (each, found.all) {
		if (each->worst) {
			search_add(s,
				(finding){each->kind, describe(s, each), each->asker, .time = waited(each->sums),
					.endpoint = each->worst->name, .operation = each->cost->id, .command = command_for(s, each)});
		}
		ranking_free(&each->callers);
	}
	ARRAY_FREE(found.sightings);
	ARRAY_FREE(found.all);
}
