#include "output/page/owners.h"

#include "analysis/owners.h"
#include "store/owner.h"

#define COLOURS 8

static bool has_plugins(const call_tree *calls, const uint32_t *function_ids)
{
	for (function_id id = 0; id < profile_function_count(calls->p); id++) {
		if (function_ids[id] && owner_is_plugin(calls->p, profile_function_at(calls->p, id)->file)) {
			return true;
		}
	}
	return false;
}

static uint64_t place_of(const profile *p, string_id name, map *places, json_t *list)
{
	uint64_t *place = map_at(places, name);
	if (!*place) {
		json_array_append_new(list, json_string(profile_string(p, name)));
		*place = json_array_size(list);
	}
	return *place - 1;
}

void page_owners_write(const time_splits *heaviest, const profile *named_in, page *to)
{
	const call_tree *calls = &to->calls;
	profile *p = calls->p;
	map places = {0};
	json_t *list = json_array();
	for (size_t i = 0; i < MIN(heaviest->count, COLOURS); i++) {
		place_of(p, profile_add_string(p, profile_string(named_in, heaviest->items[i].name)), &places, list);
	}
	string_id *names = owners_locate(p);
	PAGE_COLUMN(to, "stack", "owner", node, calls->count, place_of(p, names[calls->items[node].stack], &places, list));
	page_set(to, "owners", list);
	page_set(to, "hasPlugins", json_boolean(has_plugins(calls, to->function_ids)));
	map_free(&places);
	free(names);
}
