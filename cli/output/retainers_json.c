#include "output/retainers_json.h"

json_t *retainer_json(const profile *p, const retainer *of)
{
	json_t *classes = json_array();
	for (size_t i = 0; i < RETAINER_CLASSES_MAX && of->classes[i]; i++) {
		json_array_append_new(classes, json_string(profile_function_name(p, of->classes[i])));
	}
	return json_pack("{ss sI sI so so sb so ss? so ss?}", "path", of->path, "bytes", INT(of->bytes), "count",
		INT(of->count), "growth", of->has_growth ? json_integer(of->growth) : json_null(), "rate",
		of->has_growth ? json_real(of->rate) : json_null(), "remainder", of->meaning != NULL, "classes", classes,
		"shared_with", of->shared_with, "site", of->site ? site_json(p, of->site) : json_null(), "endpoint",
		profile_text(p, of->endpoint));
}

json_t *retainers_json(const profile *p, const retainers *of)
{
	json_t *list = json_array();
	ARRAY_EACH (each, of->all) {
		json_array_append_new(list, retainer_json(p, each));
	}
	return list;
}

json_t *retentions_json(const retentions *taken, const retainers *found)
{
	return json_pack("{sI sI sI sI sI sI}", "count", INT(taken->count), "heaps", INT(found->heaps), "jobs",
		INT(found->jobs), "duration", INT(found->duration), "longest_pause", INT(taken->longest_pause), "longest_walk",
		INT(taken->longest_duration));
}
