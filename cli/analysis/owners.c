#include "analysis/owners.h"

#include "analysis/categories.h"
#include "analysis/costs.h"
#include "store/owner.h"
#include "store/site.h"

typedef struct {
	string_id name;
	bool is_plugin;
} owner;

static owner owner_of_frame(profile *p, frame_id frame, map *known)
{
	string_id file = site_function(p, frame)->file;
	uint64_t *found = map_at(known, file);
	*found = *found ? *found : MAP_KEY(owner_is_plugin(p, file), owner_of(p, file));
	return (owner){KEY_LOW(*found), KEY_HIGH(*found)};
}

string_id *owners_locate(profile *p)
{
	category_position *positions = categories_locate(p);
	string_id *names = memory_alloc(p->stacks.count, sizeof(*names));
	bool *in_plugin = memory_alloc(p->stacks.count, sizeof(*in_plugin));
	map known = {0};
	names[0] = profile_add_string(p, OWNER_ENGINE);
	for (stack_id stack = 1; stack < p->stacks.count; stack++) {
		stack_id parent = profile_stack_parent(p, stack);
		frame_id frame = p->stacks.items[stack].frame;
		names[stack] = names[parent];
		in_plugin[stack] = in_plugin[parent];
		if (site_function(p, frame)->file) {
			owner own = owner_of_frame(p, frame, &known);
			names[stack] = own.is_plugin || !in_plugin[parent] ? own.name : names[parent];
			in_plugin[stack] |= own.is_plugin;
		} else if (!in_plugin[parent] && categories_outside_client(positions, stack) != stack) {
			names[stack] = names[categories_outside_client(positions, stack)];
		}
	}
	map_free(&known);
	free(in_plugin);
	free(positions);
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
