#include "output/running_json.h"

#include "store/request_id.h"
#include "store/site.h"

static json_t *request_json(profile *p, const running_request *each)
{
	const profile_request *request = each->request;
	labels_id labels = profile_add_host(p, request->labels, request->segment);
	stack_id leaf = each->operation ? profile_add_operation_leaf(p, 0, each->operation) : 0;
	json_t *object = json_pack("{ss ss ss ss sI sb sI sI ss? ss?}", "id", request_name(request).text, "endpoint",
		profile_string(p, request->endpoint), "service", profile_string(p, profile_label_value(p, labels, "service")),
		"host", profile_string(p, profile_label_value(p, labels, "host")), "pid", INT(request->segment->pid), "script",
		request->kind == SONDE_REQUEST_SCRIPT, "start", INT(request->start / NS_PER_MS), "duration",
		INT(request->duration), "state", each->stack && each->state < TIME_STATES ? time_state_name(each->state) : NULL,
		"operation", leaf ? profile_function_name(p, profile_stack_leaf(p, leaf)->function) : NULL);
	return joined_json(object, site_json(p, site_of(p, each->stack)));
}

json_t *running_json(const window *w)
{
	json_t *list = json_array();
	ARRAY_EACH (each, w->running) {
		json_array_append_new(list, request_json(w->a.p, each));
	}
	return json_pack("{sI so}", "now", INT(w->time / NS_PER_MS), "requests", list);
}
