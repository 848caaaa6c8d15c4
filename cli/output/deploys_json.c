#include "output/deploys_json.h"

#include <string.h>

#include "util/units.h"

typedef ARRAY(const char *) text_list;

json_t *deploy_json(const deploy *of)
{
	return json_pack("{sI ss ss ss ss}", "time", INT(of->time / NS_PER_MS), "service", of->service, "env", of->env,
		"from", of->from, "to", of->to);
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *) a, *(const char *const *) b);
}

/* Sorted, each once, and without the empty one. Frees the list. */
static json_t *names_json(text_list names)
{
	ARRAY_SORT(names, compare_texts);
	json_t *list = json_array();
	for (size_t i = 0; i < names.count; i++) {
		if (*names.items[i] && (!i || names.items[i] != names.items[i - 1])) {
			json_array_append_new(list, json_string(names.items[i]));
		}
	}
	ARRAY_FREE(names);
	return list;
}

/* Rounded up, so that a range up to it has all the data. */
static json_int_t end_ms(time_span span)
{
	return span.last / NS_PER_MS + 1;
}

json_t *presences_json(presences *seen)
{
	time_span whole = {0};
	text_list services = {0}, hosts = {0};
	ARRAY_EACH (each, seen->all) {
		time_span_merge(&whole, each->span);
		ARRAY_PUSH(services, each->service);
		ARRAY_PUSH(hosts, each->host);
	}
	deploys found = deploys_new(seen);
	json_t *releases = json_array(), *changes = json_array();
	ARRAY_EACH (each, found.releases) {
		json_array_append_new(releases,
			json_pack("{ss ss ss sI sI}", "service", each->service, "env", each->env, "version", each->version, "first",
				INT(each->span.first / NS_PER_MS), "last", end_ms(each->span)));
	}
	ARRAY_EACH (each, found.all) {
		json_array_append_new(changes, deploy_json(each));
	}
	deploys_free(&found);
	return json_pack("{so? so? so so so so}", "first", seen->all.count ? json_integer(whole.first / NS_PER_MS) : NULL,
		"last", seen->all.count ? json_integer(end_ms(whole)) : NULL, "services", names_json(services), "hosts",
		names_json(hosts), "releases", releases, "deploys", changes);
}
