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
#define LIBRARY_REPEATS_MIN 50
#define REPEATED_TIME_MIN (5 * NS_PER_MS)
/* So many round trips cost too much as soon as the server is on another machine. */
#define CHEAP_REPEATS_MIN 30
#define CHEAP_SCRIPT_REPEATS_MIN 100
/* Per call. */
#define SLOW_LOCK (5 * NS_PER_MS)
#define SLOW_NEARBY (20 * NS_PER_MS)
#define SLOW_REMOTE (40 * NS_PER_MS)
/* In all: less is one hiccup. */
#define SLOW_TIME_MIN (100 * NS_PER_MS)

/* The calls of one operation from one line. All paths of an HTTP host count as one operation. */
typedef struct {
	const operation_cost *cost; /* the first */
	bool several;
	frame_id asker;
	operation_sums sums;
	/* Where it costs the most, of the endpoints in which it is a fault. */
	finding_kind kind;
	const endpoint *worst;
	operation_sums in_worst;
	size_t endpoints;
} suspect;

typedef struct {
	ARRAY(suspect) all;
	ranking by_endpoint; /* by MAP_KEY(index, endpoint): calls in `self`, and their time in `total` */
} suspects;

static suspects list_suspects(const search *s)
{
	const operations *from = &s->a->data->operations;
	const operation_costs *costs = &s->a->operations;
	map places = {0};
	for (size_t i = 0; i < costs->all.count; i++) {
		*map_at(&places, costs->all.items[i].id) = i;
	}
	suspects found = {0};
	intern_table keys = {0};
	ARRAY_EACH (each, from->calls) {
		string_id name = search_endpoint_name(s, each->key.labels);
		if (each->key.kind != SONDE_SAMPLE_OPERATION || !search_endpoint(s, name)) {
			continue;
		}
		const operation_cost *cost = &costs->all.items[map_get(&places, operations_of_cell(from, each))];
		const profile_operation *operation = profile_operation_at(s->p, cost->id);
		string_id host = operation->kind == SONDE_OPERATION_HTTP ? operation->target : 0;
		uint32_t key[] = {host, host ? 0 : cost->id, (uint32_t) map_get(&costs->askers, each->key.stack)};
		uint32_t index = intern_add(&keys, key, sizeof(key));
		suspect *own = ARRAY_AT(found.all, index);
		own->cost = own->cost ? own->cost : cost;
		own->several |= own->cost != cost;
		own->asker = key[2];
		own->sums = (operation_sums){own->sums.count + each->values[0], own->sums.time + each->values[1]};
		ranking_row *row = ranking_at(&found.by_endpoint, MAP_KEY(index, name));
		row->self += each->values[0];
		row->total += each->values[1];
	}
	intern_free(&keys);
	map_free(&places);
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

static bool is_round_trip(sonde_operation_kind kind, const char *text)
{
	return kind == SONDE_OPERATION_SQL ? strncasecmp(text, "SELECT", strlen("SELECT")) == 0
									   : kind == SONDE_OPERATION_HTTP || kind == SONDE_OPERATION_PROCESS;
}

static int64_t requests_of(const search *s, const endpoint *of)
{
	return (int64_t) map_get(&s->a->operations.seen.by_endpoint, of->name);
}

/* Returns whether these calls in one endpoint are a fault, and which. */
static bool judge(search *s, const suspect *of, const endpoint *in, operation_sums sums, finding_kind *verdict)
{
	const profile_operation *operation = profile_operation_at(s->p, of->cost->id);
	sonde_operation_kind kind = operation->kind;
	const char *text = profile_string(s->p, operation->text);
	if (!sums.count || !requests_of(s, in) || strcmp(text, SONDE_LABEL_OVERFLOW) == 0 || is_poll(kind, text)) {
		return false;
	}
	int64_t repeats = sums.count / requests_of(s, in), each = sums.time / sums.count;
	bool own = own_code_has(&s->own, of->asker);
	bool costly = (double) sums.time >= ENDPOINT_SHARE_MIN * (double) in->duration &&
		(double) of->sums.time >= SHARE_MIN * (double) s->duration;
	bool lasting = costly && of->sums.time >= SLOW_TIME_MIN;
	if (is_lock(kind, text) && lasting && each >= SLOW_LOCK) {
		*verdict = FINDING_LOCK;
		return true;
	}
	if ((costly && repeats >= (own ? REPEATS_MIN : LIBRARY_REPEATS_MIN) &&
			sums.time / requests_of(s, in) >= REPEATED_TIME_MIN) ||
		(own && is_round_trip(kind, text) && of->sums.count >= s->requests &&
			repeats >= (s->has_requests ? CHEAP_REPEATS_MIN : CHEAP_SCRIPT_REPEATS_MIN))) {
		*verdict = FINDING_REPEATED_OPERATION;
		return true;
	}
	bool remote = kind == SONDE_OPERATION_HTTP || kind == SONDE_OPERATION_PROCESS || kind == SONDE_OPERATION_NETWORK;
	*verdict = FINDING_SLOW_OPERATION;
	return lasting && each >= (remote ? SLOW_REMOTE : SLOW_NEARBY);
}

static char *describe(const search *s, const suspect *of)
{
	const char *host = profile_string(s->p, profile_operation_at(s->p, of->cost->id)->target);
	char *name = of->several ? memory_printf("HTTP to %s", host) : search_brief(profile_string(s->p, of->cost->name));
	char *per = search_per(s, of->worst);
	int64_t count = requests_of(s, of->worst);
	units_text time = units_duration(of->in_worst.time / count);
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
	free(per);
	free(name);
	return text.data;
}

static char *command_for(const search *s, const suspect *of)
{
	function_id id = profile_frame_at(s->p, of->asker)->function;
	bool is_script = profile_function_at(s->p, id)->kind == SONDE_FUNCTION_FILE;
	const char *function = is_script ? site_short_name(s->p, id) : profile_function_name(s->p, id);
	/* The loop may well be in a caller. */
	return of->kind == FINDING_REPEATED_OPERATION ? search_command("report -t operations --function", function)
												  : search_command("report --by operation --focus", function);
}

void find_in_operations(search *s)
{
	suspects found = list_suspects(s);
	ranking_sort_by_total(&found.by_endpoint);
	ARRAY_EACH (row, found.by_endpoint.rows) {
		suspect *each = ARRAY_AT(found.all, KEY_HIGH(row->key));
		const endpoint *in = search_endpoint(s, KEY_LOW(row->key));
		operation_sums sums = {row->self, row->total};
		finding_kind kind;
		if (!judge(s, each, in, sums, &kind)) {
			continue;
		}
		if (!each->worst) {
			each->kind = kind;
			each->worst = in;
			each->in_worst = sums;
		}
		each->endpoints += kind == each->kind;
	}
	ARRAY_EACH (each, found.all) {
		if (each->worst) {
			search_add(s,
				(finding){each->kind, describe(s, each), each->asker, .time = each->sums.time,
					.endpoint = each->worst->name, .operation = each->cost->id, .command = command_for(s, each)});
		}
	}
	ranking_free(&found.by_endpoint);
	ARRAY_FREE(found.all);
}
