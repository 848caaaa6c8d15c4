#include "analysis/owners.h"

#include "analysis/categories.h"
#include "analysis/costs.h"
#include "store/owner.h"
#include "store/site.h"

typedef struct {
	string_id name;
	bool is_plugin, is_library;
} owner;

typedef struct {
	string_id own; /* the nearest frame's owner */
	string_id outer; /* the owner of the function that called into that one's code, or 0 if a script did */
	string_id asker; /* of the client that the stack is in, or 0 */
	bool in_plugin, in_script;
} position;

static owner owner_of_file(profile *p, string_id file, map *known)
{
	uint64_t *found = map_at(known, file);
	*found = *found ? *found : MAP_KEY(2 * owner_is_library(p, file) + owner_is_plugin(p, file), owner_of(p, file));
	return (owner){KEY_LOW(*found), KEY_HIGH(*found) & 1, KEY_HIGH(*found) & 2};
}

/* A client lasts until the user's own code runs again, and includes the front that its package puts before it. */
static position advance(position from, owner next, bool is_client, bool is_script)
{
	if (next.is_plugin || from.in_plugin) {
		return (position){.own = next.is_plugin ? next.name : from.own, .in_plugin = true};
	}
	bool enters = next.name != from.own;
	string_id asker = from.asker ? from.asker : !is_client ? 0 : enters ? from.own : from.outer;
	string_id outer = !enters ? from.outer : from.in_script ? 0 : from.own;
	return (position){next.name, outer, next.is_library ? asker : 0, false, is_script};
}

string_id *owners_locate(profile *p)
{
	category_position *places = categories_locate(p);
	string_id *names = memory_alloc(p->stacks.count, sizeof(*names));
	position *positions = memory_alloc(p->stacks.count, sizeof(*positions));
	string_id engine = profile_add_string(p, OWNER_ENGINE);
	map known = {0};
	for (stack_id stack = 1; stack < p->stacks.count; stack++) {
		stack_id parent = profile_stack_parent(p, stack);
		const profile_function *function = site_function(p, p->stacks.items[stack].frame);
		bool is_client = categories_outside_client(places, stack) != stack;
		position at = positions[parent];
		if (function->file) {
			at =
				advance(at, owner_of_file(p, function->file, &known), is_client, function->kind == SONDE_FUNCTION_FILE);
		}
		positions[stack] = at;
		names[stack] = function->kind == SONDE_FUNCTION_OPERATION && parent ? names[parent]
			: !function->file && is_client && at.asker                      ? at.asker
			: at.own                                                        ? at.own
																			: engine;
	}
	map_free(&known);
	free(positions);
	free(places);
	return names;
}

ranking owners_costs(const call_tree *of)
{
	ranking sums = costs_by_owner(of);
	ARRAY_EACH (row, sums.rows) {
		row->self = 0;
	}
	string_id *names = owners_locate(of->p);
	for (uint32_t node = 1; node < of->count; node++) {
		if (of->items[node].self) {
			ranking_row *row = ranking_at(&sums, names[of->items[node].stack]);
			row->self += of->items[node].self;
			row->total = MAX(row->total, row->self);
		}
	}
	free(names);
	ranking_sort_by_self(&sums);
	return sums;
}
