#include "output/page/diff.h"

#include "output/change.h"
#include "output/diff_overview.h"
#include "output/report_json.h"

/* Both sides together weigh this much in the tree. */
#define WEIGHT 1e12
#define FIRST_CUT 1e-7
#define LISTED 10

static json_t *difference_json(difference of)
{
	return json_pack("[f f i]", of.before, of.after, difference_judge(of));
}

/* The tree of both sides, without the branches that have less than `share` of it. It has a node for every stack, since
 * those are charged to their callers. */
static call_tree cut_tree(const verdict *v, double share)
{
	const comparison *c = v->c;
	cells weights = {0};
	for (int which = BEFORE; which < SIDES; which++) {
		double factor = WEIGHT / c->units[which] / (v->whole.before + v->whole.after);
		ARRAY_EACH (each, c->values[which]) {
			ARRAY_PUSH(weights, (cell){{.stack = each->key.stack}, {llround(factor * (double) each->values[0]) + 1}});
		}
	}
	call_tree whole = call_tree_new(c->names, &weights, (measure){1, 0}, CALLS_FOLDED);
	stack_id *shown = memory_alloc(whole.count, sizeof(*shown));
	for (uint32_t node = 1; node < whole.count; node++) {
		const call_node *at = &whole.items[node];
		shown[node] = (double) at->total > share * WEIGHT ? at->stack : shown[at->parent];
	}
	ARRAY_EACH (each, weights) {
		each->key.stack = shown[whole.nodes[each->key.stack]];
	}
	call_tree cut = call_tree_new(c->names, &weights, (measure){1, 0}, CALLS_FOLDED);
	for (stack_id stack = 1; stack < c->names->stacks.count; stack++) {
		whole.nodes[stack] = cut.nodes[shown[whole.nodes[stack]]];
	}
	memory_move(cut.nodes, 0, whole.nodes, c->names->stacks.count, sizeof(*cut.nodes));
	free(shown);
	call_tree_free(&whole);
	cells_free(&weights);
	return cut;
}

static void write_nodes(const verdict *v, page *to)
{
	const call_tree *calls = &to->calls;
	for (int which = BEFORE; which < SIDES; which++) {
		int64_t *sums = memory_alloc(calls->count, sizeof(*sums));
		ARRAY_EACH (each, v->c->values[which]) {
			sums[calls->nodes[each->key.stack]] += each->values[0];
		}
		PAGE_COLUMN(to, "cost", which == BEFORE ? "before" : "after", i, calls->count, sums[i]);
		free(sums);
	}
	difference *boxes = verdict_judge_tree(v, calls);
	PAGE_COLUMN(to, "cost", "verdict", i, calls->count, difference_judge(boxes[i]));
	free(boxes);
}

/* The functions that the terminal lists first. */
static json_t *list_changes(const verdict *v, const page *in, bool self)
{
	json_t *list = json_array();
	ARRAY_EACH (change, v->functions) {
		uint32_t id = in->function_ids[change->function];
		if (id && json_array_size(list) < LISTED && difference_shows(self ? change->self : change->total)) {
			json_array_append_new(list, json_integer(id));
		}
	}
	return list;
}

/* The terminal's first rows, or else the side that did not measure operations. */
static void write_operation_changes(const verdict *v, page *to)
{
	const comparison *c = v->c;
	if (!comparison_lists_operations(c)) {
		return;
	}
	if (!c->operations.count) {
		page_set(to, "operations", json_string(c->sides[BEFORE].operations.seen.some ? "after" : "before"));
		return;
	}
	json_t *list = json_array();
	for (size_t i = 0; i < MIN(v->operations.count, LISTED); i++) {
		const operation_change *each = &v->operations.items[i];
		int latest = operation_pair_latest(each->operation);
		const profile *p = c->sides[latest].p;
		json_array_append_new(list,
			json_pack("{ss so so so}", "name", profile_string(p, each->operation->costs[latest]->name), "site",
				site_json(p, each->operation->costs[latest]->asker), "calls", difference_json(each->calls), "time",
				difference_json(each->time)));
	}
	page_set(to, "operations",
		json_pack(
			"{sb sI so}", "perRequest", c->strata.per_request, "count", INT(v->operations.count), "largest", list));
}

static void write_comparison(verdict *v, const char *const titles[SIDES], page *to)
{
	const comparison *c = v->c;
	verdict_sort(v, true);
	json_t *by_self = list_changes(v, to, true);
	verdict_sort(v, false);
	joined_json(to->payload,
		json_pack("{ss s[o] so so sb s[ff] so so so so}", "mode", "diff", "types", page_type_json(c->sides->type),
			"before", json_string_nocheck(titles[BEFORE]), "after", json_string_nocheck(titles[AFTER]), "perRequest",
			c->strata.per_request, "divisors", c->units[BEFORE], c->units[AFTER], "overview",
			page_overview_json(overview_of_diff(v, titles)), "whole", difference_json(v->whole), "bySelf", by_self,
			"byTotal", list_changes(v, to, false)));
	ARRAY_EACH (change, v->functions) {
		if (to->function_ids[change->function]) {
			joined_json(json_array_get(json_object_get(to->payload, "functions"), to->function_ids[change->function]),
				json_pack("{so so}", "self", difference_json(change->self), "total", difference_json(change->total)));
		}
	}
	write_operation_changes(v, to);
	write_nodes(v, to);
}

bool page_write_diff(const char *path, verdict *v, const char *const titles[SIDES], const filter *only, page_form form)
{
	for (int cuts = 0;; cuts++) {
		double share = cuts ? ldexp(FIRST_CUT, cuts - 1) : 0;
		page result = page_new(cut_tree(v, share), v->c->sides->type, only);
		bool fits = result.calls.count <= PAGE_NODES_MAX;
		if (fits) {
			write_comparison(v, titles, &result);
		}
		if (cuts) {
			page_note(&result, "Calls of less than %.2g%% of the total are charged to their callers.", share * 100);
		}
		fits = fits && page_render(&result, form) <= PAGE_SIZE_MAX;
		bool written = fits && page_write(&result, path);
		page_free(&result);
		if (fits) {
			return written;
		}
	}
}
