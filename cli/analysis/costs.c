#include "analysis/costs.h"

#include "analysis/owner.h"
#include "analysis/site.h"

#define WRAPPER_SHARE 0.9
#define CALL_BUCKET_BITS 19

costs costs_new(profile *p, const model *values, profile_type type)
{
	size_t count = p->stacks.count;
	costs of = {
		.p = p,
		.count = count,
		.self = memory_alloc(count, sizeof(int64_t)),
		.total = model_inclusive(values, p, type),
		.child = memory_alloc(count, sizeof(stack_id)),
		.sibling = memory_alloc(count, sizeof(stack_id)),
		.namesake = memory_alloc(profile_function_count(p), sizeof(function_id)),
	};
	for (stack_id stack = 1; stack < count; stack++) {
		of.self[stack] = model_self(values, type, stack);
		if (of.total[stack]) {
			stack_id parent = profile_stack_parent(p, stack);
			of.sibling[stack] = of.child[parent];
			of.child[parent] = stack;
		}
	}
	map first = {0};
	for (function_id function = 1; function < profile_function_count(p); function++) {
		uint64_t *namesake = map_at(&first, profile_function_at(p, function)->name);
		*namesake = *namesake ? *namesake : function;
		of.namesake[function] = (function_id) *namesake;
	}
	map_free(&first);
	return of;
}

void costs_free(costs *of)
{
	free(of->self);
	free(of->total);
	free(of->child);
	free(of->sibling);
	free(of->namesake);
}

/* Sums by the key that `keys` gives each stack; key 0 is left out. */
static ranking costs_by_key(const costs *of, const uint32_t *keys)
{
	ranking sums = {0};
	ARRAY(uint32_t) open = {0}; /* by key: how often it is on the path of this depth-first walk */
	for (stack_id stack = of->child[0]; stack;) {
		bool outermost = (*ARRAY_AT(open, keys[stack]))++ == 0;
		if (keys[stack]) {
			ranking_row *row = ranking_at(&sums, keys[stack]);
			row->self += of->self[stack];
			row->total += outermost ? of->total[stack] : 0;
		}
		stack_id next = of->child[stack];
		for (; !next && stack; stack = profile_stack_parent(of->p, stack)) {
			open.items[keys[stack]]--;
			next = of->sibling[stack];
		}
		stack = next;
	}
	ARRAY_FREE(open);
	ranking_sort_by_self(&sums);
	return sums;
}

/* `keys` is filled in for every stack before this one. */
typedef uint32_t key_of_stack(const costs *of, stack_id stack, const uint32_t *keys, uint32_t argument);

static ranking sum_by(const costs *of, key_of_stack *key_of, uint32_t argument)
{
	uint32_t *keys = memory_alloc(of->count, sizeof(*keys));
	for (stack_id stack = 1; stack < of->count; stack++) {
		keys[stack] = of->total[stack] ? key_of(of, stack, keys, argument) : 0;
	}
	ranking sums = costs_by_key(of, keys);
	free(keys);
	return sums;
}

static uint32_t function_key(const costs *of, stack_id stack, const uint32_t *keys, uint32_t unused)
{
	return costs_function(of, stack);
}

static uint32_t line_key(const costs *of, stack_id stack, const uint32_t *keys, uint32_t unused)
{
	const profile_stack *node = &of->p->stacks.items[stack];
	return site_has_source(of->p, node->frame) || !node->parent ? node->frame : keys[node->parent];
}

static uint32_t file_key(const costs *of, stack_id stack, const uint32_t *keys, uint32_t unused)
{
	const profile_stack *node = &of->p->stacks.items[stack];
	const profile_function *function = site_function(of->p, node->frame);
	if (function->file) {
		return function->file;
	}
	return node->parent ? keys[node->parent] : function->name;
}

ranking costs_by_function(const costs *of)
{
	return sum_by(of, function_key, 0);
}

ranking costs_by_line(const costs *of)
{
	return sum_by(of, line_key, 0);
}

ranking costs_by_file(const costs *of)
{
	return sum_by(of, file_key, 0);
}

ranking costs_by_owner(const costs *of)
{
	uint32_t *keys = memory_alloc(of->count, sizeof(*keys));
	map owners = {0};
	for (stack_id stack = 1; stack < of->count; stack++) {
		const profile_stack *node = &of->p->stacks.items[stack];
		const profile_function *function = site_function(of->p, node->frame);
		if (function->file) {
			uint64_t *owner = map_at(&owners, function->file);
			*owner = *owner ? *owner : owner_of(of->p, profile_string(of->p, function->file));
			keys[stack] = (uint32_t) *owner;
		} else {
			keys[stack] = node->parent ? keys[node->parent] : function->name;
		}
	}
	ranking sums = costs_by_key(of, keys);
	map_free(&owners);
	free(keys);
	return sums;
}

/* The caller and callee that a stack ends in, or 0 if that is no call of another PHP function. */
static uint64_t call_of(const costs *of, stack_id stack)
{
	const profile_stack *node = &of->p->stacks.items[stack];
	function_id caller = costs_function(of, node->parent), callee = costs_function(of, stack);
	return of->total[stack] && caller != callee && site_has_source(of->p, node->frame) ? MAP_KEY(caller, callee) : 0;
}

static size_t bucket_of(uint64_t call)
{
	return call * UINT64_C(0x9E3779B97F4A7C15) >> (64 - CALL_BUCKET_BITS);
}

bool *costs_find_wrappers(const costs *of, const ranking *functions)
{
	/* There can be millions of calls. A bucket's sum bounds each of its calls, which rules out nearly all. */
	double *bounds = memory_alloc((size_t) 1 << CALL_BUCKET_BITS, sizeof(*bounds));
	for (stack_id stack = 1; stack < of->count; stack++) {
		bounds[bucket_of(call_of(of, stack))] += (double) of->total[stack];
	}
	intern_table calls = {0};
	uint32_t *keys = memory_alloc(of->count, sizeof(*keys));
	intern_add(&calls, "", 0);
	for (stack_id stack = 1; stack < of->count; stack++) {
		uint64_t call = call_of(of, stack);
		if (call && bounds[bucket_of(call)] >= WRAPPER_SHARE * (double) ranking_get(functions, KEY_HIGH(call)).total) {
			keys[stack] = intern_add(&calls, &call, sizeof(call));
		}
	}
	free(bounds);
	ranking sums = costs_by_key(of, keys);
	bool *wrappers = memory_alloc(profile_function_count(of->p), sizeof(*wrappers));
	for (size_t i = 0; i < sums.rows.count; i++) {
		function_id caller = KEY_HIGH(*(const uint64_t *) calls.entries.items[sums.rows.items[i].key].bytes);
		ranking_row own = ranking_get(functions, caller);
		wrappers[caller] |= (double) (sums.rows.items[i].total - own.self) >= WRAPPER_SHARE * (double) own.total;
	}
	ranking_free(&sums);
	intern_free(&calls);
	free(keys);
	return wrappers;
}

static uint32_t caller_key(const costs *of, stack_id stack, const uint32_t *keys, uint32_t function)
{
	return costs_function(of, stack) == function ? of->p->stacks.items[profile_stack_parent(of->p, stack)].frame : 0;
}

static uint32_t callee_key(const costs *of, stack_id stack, const uint32_t *keys, uint32_t function)
{
	return costs_function(of, profile_stack_parent(of->p, stack)) == function ? costs_function(of, stack) : 0;
}

static uint32_t own_line_key(const costs *of, stack_id stack, const uint32_t *keys, uint32_t function)
{
	frame_id frame = of->p->stacks.items[stack].frame;
	return costs_function(of, stack) == function && site_has_source(of->p, frame) ? frame : 0;
}

static ranking sum_around(const costs *of, key_of_stack *key_of, function_id function)
{
	ranking sums = sum_by(of, key_of, function);
	ranking_sort_by_total(&sums);
	return sums;
}

ranking costs_of_callers(const costs *of, function_id function)
{
	return sum_around(of, caller_key, function);
}

ranking costs_of_callees(const costs *of, function_id function)
{
	return sum_around(of, callee_key, function);
}

ranking costs_of_lines(const costs *of, function_id function)
{
	return sum_around(of, own_line_key, function);
}
