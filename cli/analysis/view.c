#include "analysis/view.h"

#include <string.h>

#include "analysis/owners.h"
#include "store/pattern.h"
#include "store/site.h"
#include "util/text.h"

bool view_parse_grouping(view *into, const char *text)
{
	static const struct {
		const char *name;
		view_grouping grouping;
	} names[] = {{"function", GROUP_FUNCTION}, {"line", GROUP_LINE}, {"file", GROUP_FILE}, {"owner", GROUP_OWNER},
		{"operation", GROUP_OPERATION}, {"endpoint", GROUP_LABEL}};
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (strcasecmp(text, names[i].name) == 0) {
			into->grouping = names[i].grouping;
			into->label = names[i].name;
			return true;
		}
	}
	if (!text_starts_with(text, "label:") && !text_starts_with(text, "label=")) {
		return false;
	}
	into->grouping = GROUP_LABEL;
	into->label = text + strlen("label:");
	return *into->label;
}

ranking view_groups(const view *how, const analysis *a)
{
	switch (how->grouping) {
		case GROUP_LINE:
			return costs_by_line(&a->calls);
		case GROUP_FILE:
			return costs_by_file(&a->calls);
		case GROUP_OWNER:
			return owners_costs(&a->calls);
		case GROUP_OPERATION:
			return operation_costs_by_name(&a->operations, a->data, a->type);
		case GROUP_LABEL:
			return analysis_by_label(a, how->label);
		default:
			return costs_by_function(&a->calls);
	}
}

static function_id find_by_name(const analysis *a, const ranking *functions, const char *name)
{
	function_id short_match = 0;
	for (size_t i = 0; i < functions->rows.count; i++) {
		function_id function = (function_id) functions->rows.items[i].key;
		if (strcasecmp(profile_function_name(a->p, function), name + (*name == '\\')) == 0) {
			return function;
		}
		if (!short_match && strcasecmp(site_short_name(a->p, function), name) == 0) {
			short_match = function;
		}
	}
	return short_match;
}

static void join_arguments(const call_tree *calls, pattern *wanted, const char *text)
{
	profile *p = calls->p;
	ARRAY_EACH (node, *calls) {
		profile_frame frame = *profile_frame_at(p, node->frame);
		function_id plain = profile_without_argument(p, frame.function);
		if (plain != frame.function &&
			(pattern_matches_plainly(wanted, p, plain) ||
				strcasecmp(profile_function_name(p, plain), text + (*text == '\\')) == 0 ||
				strcasecmp(site_short_name(p, plain), text) == 0)) {
			node->frame = profile_add_frame(p, plain, frame.line);
		}
	}
}

function_id view_find_function(const analysis *a, const char *text, size_t *matches)
{
	pattern *wanted = pattern_new("--function", text);
	join_arguments(&a->calls, wanted, text);
	ranking functions = costs_by_function(&a->calls);
	ranking_sort_by_total(&functions);
	function_id found = find_by_name(a, &functions, text);
	*matches = found != 0;
	if (!found) {
		for (size_t i = functions.rows.count; i-- > 0;) {
			if (pattern_matches(wanted, a->p, (function_id) functions.rows.items[i].key)) {
				found = (function_id) functions.rows.items[i].key;
				++*matches;
			}
		}
	}
	pattern_free(wanted);
	ranking_free(&functions);
	return found;
}
