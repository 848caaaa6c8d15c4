#include "output/page/findings.h"

#include "analysis/findings.h"
#include "output/findings_json.h"

/* As links name an operation. */
static json_t *subject_json(profile *p, operation_id id)
{
	function_id leaf = profile_stack_leaf(p, profile_add_operation_leaf(p, 0, id))->function;
	return json_pack("{ss ss}", "leaf", profile_function_name(p, leaf), "target",
		profile_string(p, profile_operation_at(p, id)->target));
}

json_t *page_findings_json(const analysis *a, const query *what)
{
	findings found = findings_new(a, &what->files, &what->filter);
	json_t *object = findings_json(a->p, &found, what), *list = json_object_get(object, "findings");
	for (size_t i = 0; i < found.all.count; i++) {
		if (found.all.items[i].operation) {
			json_object_set_new(json_array_get(list, i), "subject", subject_json(a->p, found.all.items[i].operation));
		}
	}
	findings_free(&found);
	return object;
}
