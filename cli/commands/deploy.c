#include "commands/deploy.h"

#include <inttypes.h>
#include <string.h>

#include "commands/diff.h"
#include "output/change.h"
#include "output/deploys_json.h"
#include "util/message.h"

/* On each side of the deploy. A day has every hour's kind of traffic. */
#define REACH (86400 * NS_PER_SECOND)
/* Real changes that are smaller are not worth an alarm. */
#define GROWTH_MIN 0.05
#define ENDPOINTS_MAX 50
/* For so long after a deploy the server judges it unasked. */
#define WATCHED (4 * 3600 * NS_PER_SECOND)

enum {
	SERVICE,
	ENV,
	FROM,
	TO,
	KEYS,
};

typedef struct {
	query sides[SIDES];
	json_t *endpoints, *by_name; /* a list and an object, of the same entries */
	int64_t served[SIDES];
	size_t judged, unjudged, slower, busier;
} trial;

/* The latest that has all the values that were given. */
static const deploy *choose(const deploys *among, const char *const wanted[KEYS])
{
	const deploy *found = NULL;
	ARRAY_EACH (each, among->all) {
		const char *own[KEYS] = {each->service, each->env, each->from, each->to};
		size_t same = 0;
		while (same < KEYS && (!wanted[same] || strcmp(wanted[same], own[same]) == 0)) {
			same++;
		}
		found = same == KEYS ? each : found;
	}
	return found;
}

/* In whole seconds. The sides share it, since the two releases may run side by side. It stays between the service's
 * neighbouring deploys, beyond which either release may have had another life. */
static time_span reach_of(const deploys *among, const deploy *chosen)
{
	time_span span = {MAX(chosen->time - REACH, NS_PER_SECOND), chosen->time + REACH};
	ARRAY_EACH (each, among->all) {
		if (each->service == chosen->service && each->env == chosen->env) {
			span.first = each < chosen ? MAX(span.first, each->time) : span.first;
			span.last = each > chosen ? MIN(span.last, each->time) : span.last;
		}
	}
	return (time_span){span.first / NS_PER_SECOND, span.last / NS_PER_SECOND + 1};
}

static void accuse(trial *t, const endpoint_change *of)
{
	const comparison *c = of->verdict.c;
	const char *name = change_endpoint_name(c, of->endpoint);
	json_t *entry = json_object_get(t->by_name, name);
	if (!entry) {
		entry = json_pack("{ss sb sb ss}", "name", name, "slower", false, "more_queries", false, "text", "");
		json_object_set(t->by_name, name, entry);
		json_array_append_new(t->endpoints, entry);
	}
	bool timed = c->sides->type == TYPE_WALL;
	*(timed ? &t->slower : &t->busier) += 1;
	json_object_set_new(entry, timed ? "slower" : "more_queries", json_true());

	const char *so_far = json_string_value(json_object_get(entry, "text"));
	char *figures = change_endpoint(of), *cause = timed ? change_blame(&of->verdict) : change_operation(&of->verdict);
	bool is_news = cause && !strstr(so_far, cause);
	buffer text = {0};
	buffer_printf(&text, "%s%s%s%s.", so_far, *so_far ? " " : "", figures + strlen(name) + strlen(": "),
		of->verdict.hidden ? "" : " per request");
	if (is_news) {
		buffer_printf(&text, timed ? " %s" : " %s.", cause);
	}
	json_object_set_new(entry, "text", json_string_nocheck(text.data));
	buffer_free(&text);
	free(cause);
	free(figures);
}

static void judge_sides(trial *t, const side sides[SIDES])
{
	comparison c;
	comparison_make(&c, sides, DIFF_NOISE);
	endpoint_changes changes = endpoint_changes_new(&c, false);
	ARRAY_EACH (each, changes.all) {
		gate_result result = verdict_gate(&each->verdict, GROWTH_MIN);
		/* The first requests after a deploy meet cold caches. */
		bool is_early = stratum_fewest(each->endpoint) < STRATA_REQUESTS_MIN;
		if (sides->type == TYPE_WALL) {
			*(is_early || result == GATE_UNJUDGED ? &t->unjudged : &t->judged) += 1;
		}
		if (!is_early && result == GATE_FAILED) {
			accuse(t, each);
		}
	}
	endpoint_changes_free(&changes);
	comparison_free(&c);
}

/* A request that has not ended has made only some of its calls. Its time does count: it may be hanging. */
static void forget_partial_calls(spreads *of)
{
	ARRAY_EACH (request, of->requests) {
		if (!request->unfinished) {
			continue;
		}
		uint32_t kept = 0;
		ARRAY_EACH (item, *request) {
			if (item->kind != SONDE_SAMPLE_OPERATION) {
				request->items[kept++] = *item;
			}
		}
		request->count = kept;
		request->counted = false;
	}
}

static void try_type(trial *t, profile_type type)
{
	aggregate_shape shape = side_shape(type, true);
	side sides[SIDES];
	bool comparable = true;
	for (int which = BEFORE; which < SIDES; which++) {
		t->sides[which].type = type;
		sides[which] = side_of(served_read(&t->sides[which], &shape), type, false);
		forget_partial_calls(&sides[which].data->spreads);
		t->served[which] = MAX(t->served[which], sides[which].served);
		comparable &= type == TYPE_WALL ? sides[which].total > 0 : sides[which].operations.seen.some;
	}
	if (comparable) {
		judge_sides(t, sides);
	}
	side_free(&sides[BEFORE]);
	side_free(&sides[AFTER]);
}

static void add_count(buffer *to, size_t count, const char *verb_of_one, const char *verb_of_many)
{
	buffer_printf(to, "%s endpoint%s %s", units_count((int64_t) count).text, units_plural((int64_t) count),
		count == 1 ? verb_of_one : verb_of_many);
}

static json_t *verdict_json(const trial *t, const deploy *of)
{
	bool worse = t->slower || t->busier;
	buffer text = {0};
	buffer_printf(&text, "Since %s%s%s replaced %s, ", of->service, *of->service ? " " : "", of->to, of->from);
	if (t->slower) {
		add_count(&text, t->slower, "is slower", "are slower");
		buffer_add_text(&text, t->busier ? " and " : "");
	}
	if (t->busier && t->busier == t->slower && t->busier == json_array_size(t->endpoints)) {
		buffer_add_text(&text, t->busier == 1 ? "runs more queries" : "run more queries");
	} else if (t->busier) {
		add_count(&text, t->busier, "runs more queries", "run more queries");
	}
	if (!worse && t->judged) {
		buffer_printf(
			&text, "no endpoint is slower or runs more queries, of %s", units_count((int64_t) t->judged).text);
		if (t->unjudged) {
			buffer_printf(&text, "; too few requests tell of %s more", units_count((int64_t) t->unjudged).text);
		}
	} else if (!worse) {
		buffer_printf(&text, "too few requests can be compared: there are %s before and %s after",
			units_count(t->served[BEFORE]).text, units_count(t->served[AFTER]).text);
	}
	buffer_add_byte(&text, '.');
	const char *word = worse ? "worse" : t->judged ? "same" : "waiting";
	json_t *object = json_pack("{so ss ss}", "deploy", deploy_json(of), "verdict", word, "text", text.data);
	buffer_free(&text);
	return object;
}

static json_t *trial_json(const query *what, const deploy *of, time_span seconds)
{
	char *labels[KEYS] = {memory_printf("service=%s", of->service), memory_printf("env=%s", of->env),
		memory_printf("version=%s", of->from), memory_printf("version=%s", of->to)};
	trial t = {{*what, *what}, .endpoints = json_array(), .by_name = json_object()};
	for (int which = BEFORE; which < SIDES; which++) {
		t.sides[which].filter = (filter){seconds.first * NS_PER_SECOND, seconds.last * NS_PER_SECOND,
			.labels = {{labels[SERVICE], labels[ENV], labels[FROM + which]}, 3}};
	}
	try_type(&t, TYPE_WALL);
	try_type(&t, TYPE_OPERATIONS);
	while (json_array_size(t.endpoints) > ENDPOINTS_MAX) {
		json_array_remove(t.endpoints, json_array_size(t.endpoints) - 1);
	}
	char *range = memory_printf("@%" PRId64 "..@%" PRId64, seconds.first, seconds.last);
	json_t *root = joined_json(verdict_json(&t, of),
		json_pack("{s[ss] s[ss] s[ss] so}", "before", labels[FROM], range, "after", labels[TO], range, "labels",
			labels[SERVICE], labels[ENV], "endpoints", t.endpoints));
	free(range);
	json_decref(t.by_name);
	query_free(&t.sides[BEFORE]);
	query_free(&t.sides[AFTER]);
	for (size_t i = 0; i < KEYS; i++) {
		free(labels[i]);
	}
	return root;
}

int deploy_answer(served_form form, int argc, char **argv)
{
	static const struct option words[] = {
		{"service", required_argument, NULL, SERVICE},
		{"env", required_argument, NULL, ENV},
		{"from", required_argument, NULL, FROM},
		{"to", required_argument, NULL, TO},
		{0},
	};
	const char *wanted[KEYS] = {0};
	for (int option; (option = options_next(argc, argv, "", words)) != -1;) {
		wanted[option] = optarg;
	}
	query what = {.quick = true};
	query_finish(&what, argc - optind, argv + optind);
	presences seen = served_presences(&what);
	deploys found = deploys_new(&seen);
	const deploy *chosen = choose(&found, wanted);
	json_t *root = chosen ? trial_json(&what, chosen, reach_of(&found, chosen))
						  : json_pack("{sn ss ss s[] s[] s[] s[]}", "deploy", "verdict", "waiting", "text",
								found.all.count ? "There was no such deploy."
												: "There has been no deploy: sonde.version has not changed.",
								"before", "after", "labels", "endpoints");
	write_json(root, stdout, JSON_COMPACT);
	deploys_free(&found);
	presences_free(&seen);
	return STATUS_OK;
}

/* A verdict costs much and soon stops changing, so a deploy is judged again only when its age has doubled. */
static bool is_due(const deploy *each, int64_t last_look)
{
	int64_t age = units_now() - each->time, last_age = last_look - each->time;
	return age > 0 && age < WATCHED &&
		(last_age <= 0 || __builtin_clzll((uint64_t) age) != __builtin_clzll((uint64_t) last_age));
}

int deploy_alarms_answer(served_form form, int argc, char **argv)
{
	static const struct option words[] = {
		{"last", required_argument, NULL, 'l'},
		{"raised", required_argument, NULL, 'r'},
		{0},
	};
	int64_t last_look = 0;
	map raised = {0};
	for (int option; (option = options_next(argc, argv, "", words)) != -1;) {
		int64_t time = options_integer("a time", optarg, 0, INT64_MAX);
		if (option == 'l') {
			last_look = time;
		} else {
			*map_at(&raised, (uint64_t) time) = true;
		}
	}
	query what = {.quick = true};
	query_finish(&what, argc - optind, argv + optind);
	presences seen = served_presences(&what);
	deploys found = deploys_new(&seen);
	json_t *list = json_array();
	ARRAY_EACH (each, found.all) {
		if (is_due(each, last_look) && !map_get(&raised, (uint64_t) (each->time / NS_PER_MS))) {
			json_t *judged = trial_json(&what, each, reach_of(&found, each));
			if (json_array_size(json_object_get(judged, "endpoints"))) {
				json_array_append(list, judged);
			}
			json_decref(judged);
		}
	}
	write_json(list, stdout, JSON_COMPACT);
	map_free(&raised);
	deploys_free(&found);
	presences_free(&seen);
	return STATUS_OK;
}
