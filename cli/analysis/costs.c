#include "analysis/costs.h"

#include "store/owner.h"
#include "store/site.h"

#define WRAPPER_SHARE 0.9
#define CROWDED_FACTOR 3

/* `keys` is filled in for every node before this one. Key 0 is left out. */
typedef uint32_t key_of_node(const call_tree *of, uint32_t node, const uint32_t *keys, void *argument);

typedef struct {
	int64_t self, total;
	uint32_t open_until; /* the end of the outermost node that has the key */
} key_sums;

static ranking sum_by(const call_tree *of, key_of_node *key_of, void *argument)
{
	uint32_t *keys = memory_alloc(of->count, sizeof(*keys));
	ARRAY(key_sums) by_key = {0};
	for (uint32_t node = 1; node < of->count; node++) {
		keys[node] = key_of(of, node, keys, argument);
		key_sums *sums = ARRAY_AT(by_key, keys[node]);
		sums->self += of->items[node].self;
		if (node >= sums->open_until) {
			sums->total += of->items[node].total;
			sums->open_until = of->items[node].end;
		}
	}
	ranking ranked = {0};
	for (size_t key = 1; key < by_key.count; key++) {
		if (by_key.items[key].total) {
			*ranking_at(&ranked, key) = (ranking_row){key, by_key.items[key].self, by_key.items[key].total};
		}
	}
	ARRAY_FREE(by_key);
	free(keys);
	ranking_sort_by_self(&ranked);
	return ranked;
}

static uint32_t function_key(const call_tree *of, uint32_t node, const uint32_t *keys, void *unused)
{
	return call_tree_function(of, node);
}

static uint32_t line_key(const call_tree *of, uint32_t node, const uint32_t *keys, void *unused)
{
	const call_node *at = &of->items[node];
	return site_has_source(of->p, at->frame) || !at->parent ? at->frame : keys[at->parent];
}

/* `owners` is NULL, or remembers the files' owners, which are then the keys. */
static uint32_t file_key(const call_tree *of, uint32_t node, const uint32_t *keys, void *owners)
{
	const profile_function *function = site_function(of->p, of->items[node].frame);
	if (!function->file) {
		return of->items[node].parent ? keys[of->items[node].parent] : owners ? 0 : function->name;
	}
	uint64_t file = function->file, *key = owners ? map_at(owners, file) : &file;
	*key = *key ? *key : owner_of(of->p, function->file);
	return (uint32_t) *key;
}

ranking costs_by_function(const call_tree *of)
{
	return sum_by(of, function_key, NULL);
}

ranking costs_by_line(const call_tree *of)
{
	return sum_by(of, line_key, NULL);
}

ranking costs_by_file(const call_tree *of)
{
	return sum_by(of, file_key, NULL);
}

ranking costs_by_owner(const call_tree *of)
{
	map owners = {0};
	ranking sums = sum_by(of, file_key, &owners);
	map_free(&owners);
	return sums;
}

typedef struct {
	bool *callers; /* by function id: those that are asked about */
	intern_table calls; /* MAP_KEY(caller, callee) */
} call_keys;

static uint32_t call_key(const call_tree *of, uint32_t node, const uint32_t *keys, void *argument)
{
	call_keys *known = argument;
	function_id caller = call_tree_function(of, of->items[node].parent), callee = call_tree_function(of, node);
	uint64_t call = MAP_KEY(caller, callee);
	bool counts = known->callers[caller] && caller != callee && site_has_source(of->p, of->items[node].frame);
	return counts ? intern_add(&known->calls, &call, sizeof(call)) + 1 : 0;
}

/* Which of the first `count` functions are wrappers, by function id. The caller frees it. */
static bool *find_wrappers(const call_tree *of, const ranking *functions, size_t count)
{
	call_keys known = {.callers = memory_alloc(profile_function_count(of->p), sizeof(bool))};
	for (size_t i = 0; i < count; i++) {
		known.callers[functions->rows.items[i].key] = true;
	}
	ranking sums = sum_by(of, call_key, &known);
	bool *wrappers = memory_alloc(profile_function_count(of->p), sizeof(*wrappers));
	ARRAY_EACH (call, sums.rows) {
		function_id caller = KEY_HIGH(*(const uint64_t *) known.calls.entries.items[call->key - 1].bytes);
		ranking_row own = ranking_get(functions, caller);
		wrappers[caller] |= (double) (call->total - own.self) >= WRAPPER_SHARE * (double) own.total;
	}
	ranking_free(&sums);
	intern_free(&known.calls);
	free(known.callers);
	return wrappers;
}

ranking costs_without_wrappers(const call_tree *of, const ranking *functions, size_t limit, bool *crowded)
{
	ranking sorted = {0}, shown = {0};
	ARRAY_EACH (row, functions->rows) {
		*ranking_at(&sorted, row->key) = *row;
	}
	ranking_sort_by_total(&sorted);
	*crowded = sorted.rows.count > CROWDED_FACTOR * limit;
	/* There can be millions of different calls, so only the functions that may make the list are looked at. */
	for (size_t next = 0; next < sorted.rows.count && shown.rows.count < limit;) {
		size_t end = MIN(8 * MAX(next, limit), sorted.rows.count);
		bool *wrappers = find_wrappers(of, &sorted, *crowded ? end : 0);
		for (; next < end && shown.rows.count < limit; next++) {
			if (!wrappers[sorted.rows.items[next].key]) {
				*ranking_at(&shown, sorted.rows.items[next].key) = sorted.rows.items[next];
			}
		}
		free(wrappers);
	}
	ranking_free(&sorted);
	return shown;
}

static uint32_t caller_key(const call_tree *of, uint32_t node, const uint32_t *keys, void *function)
{
	return call_tree_function(of, node) == *(function_id *) function ? of->items[of->items[node].parent].frame : 0;
}

static uint32_t callee_key(const call_tree *of, uint32_t node, const uint32_t *keys, void *function)
{
	return call_tree_function(of, of->items[node].parent) == *(function_id *) function ? call_tree_function(of, node)
																					   : 0;
}

static uint32_t own_line_key(const call_tree *of, uint32_t node, const uint32_t *keys, void *function)
{
	frame_id frame = of->items[node].frame;
	return call_tree_function(of, node) == *(function_id *) function && site_has_source(of->p, frame) ? frame : 0;
}

static ranking sum_around(const call_tree *of, key_of_node *key_of, function_id function)
{
	ranking sums = sum_by(of, key_of, &function);
	ranking_sort_by_total(&sums);
	return sums;
}

ranking costs_of_callers(const call_tree *of, function_id function)
{
	return sum_around(of, caller_key, function);
}

ranking costs_of_callees(const call_tree *of, function_id function)
{
	return sum_around(of, callee_key, function);
}

ranking costs_of_lines(const call_tree *of, function_id function)
{
	return sum_around(of, own_line_key, function);
}

map costs_of_calls(const call_tree *of)
{
	map sums = {0};
	uint32_t *open_until = memory_alloc(profile_function_count(of->p), sizeof(*open_until));
	for (uint32_t node = 1; node < of->count; node++) {
		const call_node *at = &of->items[node];
		function_id function = call_tree_function(of, node);
		bool outermost = node >= open_until[function];
		open_until[function] = outermost ? at->end : open_until[function];
		if (at->self) {
			*map_at(&sums, MAP_KEY(at->frame, 0)) += (uint64_t) at->self;
		}
		if (at->parent) {
			*map_at(&sums, MAP_KEY(of->items[at->parent].frame, function)) += outermost ? (uint64_t) at->total : 0;
		}
	}
	free(open_until);
	return sums;
}
