#include "output/contrast_json.h"

#include <math.h>

#include "output/report_json.h"

#define SCHEMA_VERSION 1

static json_t *side_json(const cause *of, int which)
{
	return json_pack("{sI so}", "time", INT(llround(of->time[which])), "calls",
		of->kind == CAUSE_OPERATION ? json_real(of->calls[which]) : json_null());
}

static json_t *causes_json(const profile *names, const contrast *of)
{
	static const char *const kinds[] = {"operation", "code", "gc", "compilation", "cpu_queue"};
	json_t *list = json_array();
	ARRAY_EACH (each, of->causes) {
		json_t *object = json_pack("{ss ss so so? sI sI}", "kind", kinds[each->kind], "name",
			profile_string(names, each->name), "slow", side_json(each, SLOW), "ordinary",
			of->pair->members[ORDINARY].count ? side_json(each, ORDINARY) : NULL, "offset", INT(each->start), "leads",
			INT(each->leads));
		json_array_append_new(list, joined_json(object, site_json(names, each->site)));
	}
	return list;
}

static json_t *cohort_json(const contrast *of, int which)
{
	size_t count = of->pair->members[which].count;
	return count ? json_pack("{sI sI}", "count", INT(count), "duration", INT(llround(of->durations[which])))
				 : json_null();
}

static json_t *contrast_json(const analysis *a, const explanation *in, const contrast *of)
{
	const endpoint *subject = of->pair->endpoint;
	const profile_request *slowest = contrast_slowest(of);
	return json_pack("{ss? sI sI sI so so ss? so}", "endpoint", profile_text(a->p, subject->name), "finished",
		INT(subject->durations.count), "p50", INT(endpoint_percentile(subject, 50)), "p99",
		INT(endpoint_percentile(subject, 99)), "slow", cohort_json(of, SLOW), "ordinary", cohort_json(of, ORDINARY),
		"id", slowest ? request_name(slowest).text : NULL, "causes", causes_json(in->cohorts.data->p, of));
}

json_t *tails_json(const analysis *a, const explanation *of)
{
	json_t *list = json_array();
	ARRAY_EACH (each, of->all) {
		json_array_append_new(list, contrast_json(a, of, each));
	}
	return json_pack("{si so sI sI}", "schema", SCHEMA_VERSION, "tails", list, "further", INT(of->further), "too_few",
		INT(of->too_few));
}

json_t *story_json(const story *of)
{
	const explanation *told = &of->explanation;
	return told->all.count ? contrast_json(&of->usual, told, told->all.items) : json_null();
}
