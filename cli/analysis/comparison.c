#include "analysis/comparison.h"

#include <math.h>

#include "analysis/match.h"
#include "store/identity.h"

/* Smaller changes of a part's time, as shares, come and go with caches and timers. */
#define PART_CHANGE_MIN 0.15
/* A machine is busy if the wait for a CPU is this share of a side's total. It has then been seen to slow one function
 * by 90% and another not at all. */
#define BUSY_SHARE 0.1
#define BUSY_UNEVENNESS 1.0
/* Weighing makes fractions of small counts, which `values` holds in units of one over this. */
#define COUNT_UNITS 1024

static stack_id *translate(comparison *c, const profile *from, const function_id *ids)
{
	stack_id *stacks = memory_alloc(from->stacks.count, sizeof(*stacks));
	for (stack_id stack = 1; stack < from->stacks.count; stack++) {
		frame_id frame = profile_add_frame(c->names, ids[profile_stack_leaf(from, stack)->function], 0);
		stacks[stack] = frame ? profile_add_stack(c->names, stacks[profile_stack_parent(from, stack)], frame) : 0;
	}
	return stacks;
}

static void unite_names(comparison *c)
{
	call_tree own[SIDES];
	function_id *ids[SIDES];
	for (int which = BEFORE; which < SIDES; which++) {
		own[which] = call_tree_new(c->sides[which].p, &c->sides[which].data->stacks, c->sides->measure, CALLS_BY_LINE);
	}
	match_functions(c->names, own, ids);
	for (int which = BEFORE; which < SIDES; which++) {
		call_tree_free(&own[which]);
		c->stacks[which] = translate(c, c->sides[which].p, ids[which]);
		free(ids[which]);
	}
	identity_apply(c->names);
}

/* Time on the CPU stays apart, for the machine's speed. The other kinds of the measure become one. */
static void weigh_values(comparison *c, int which)
{
	const side *from = &c->sides[which];
	bool counted = type_is_counted(from->type), fractions = !c->strata.same_mix && from->total < INT32_MAX;
	c->units[which] = c->strata.divisors[which] * (fractions ? COUNT_UNITS : 1);
	double(*sums)[2] = memory_alloc(c->names->stacks.count, sizeof(*sums));
	uint16_t kinds[2] = {0, SONDE_SAMPLE_CPU};
	scope all = scope_of_all(&c->strata);
	double total = scope_weight(all, counted);
	ARRAY_EACH (group, all) {
		double share = c->units[which] * scope_share(all, group, which, total, counted);
		ARRAY_EACH (request, group->requests[which]) {
			ARRAY_EACH (item, **request) {
				if (spread_item_is_of(item, from->measure)) {
					bool on_cpu = item->kind == SONDE_SAMPLE_CPU;
					kinds[on_cpu] = item->kind;
					sums[c->stacks[which][item->stack]][on_cpu] += share * (double) item->value;
				}
			}
		}
	}
	for (stack_id stack = 1; stack < c->names->stacks.count; stack++) {
		for (size_t i = 0; i < 2; i++) {
			int64_t value = MAX(llround(sums[stack][i]), 1);
			if (sums[stack][i] > 0) {
				ARRAY_PUSH(c->values[which], (cell){{stack, .kind = kinds[i]}, {value, value}});
			}
		}
	}
	free((void *) sums);
}

/* Node n of the call tree has the link 2n + 1 for its self, which leads to 2n for its total, which leads to its
 * parent's total. A function that is already on the stack adds to no total. */
static void link_functions(comparison *c)
{
	cells both = {0};
	for (int which = BEFORE; which < SIDES; which++) {
		ARRAY_EACH (each, c->values[which]) {
			ARRAY_PUSH(both, (cell){{.stack = each->key.stack}, {1}});
		}
	}
	call_tree calls = call_tree_new(c->names, &both, (measure){1, 0}, CALLS_BY_LINE);
	cells_free(&both);
	size_t functions = profile_function_count(c->names);
	part_link *links = memory_alloc(2 * calls.count, sizeof(*links));
	uint32_t *open_until = memory_alloc(functions, sizeof(*open_until));
	c->depths = memory_alloc(functions, sizeof(*c->depths));
	for (uint32_t node = 1, depth = 0; node < calls.count; node++) {
		function_id function = call_tree_function(&calls, node);
		uint32_t parent = calls.items[node].parent;
		bool outermost = node >= open_until[function];
		open_until[function] = outermost ? calls.items[node].end : open_until[function];
		links[2 * node + 1] = (part_link){FUNCTION_PART(function, false), 2 * node};
		links[(size_t) 2 * node] = (part_link){outermost ? FUNCTION_PART(function, true) : 0, 2 * parent};
		depth = call_tree_depth(&calls, node, depth);
		c->depths[function] = MAX(c->depths[function], depth);
	}
	c->by_function = (partition){c->sides->measure, .links = links, .parts = 2 * functions};
	for (int which = BEFORE; which < SIDES; which++) {
		uint32_t *starts = memory_alloc(c->sides[which].p->stacks.count, sizeof(*starts));
		for (stack_id stack = 1; stack < c->sides[which].p->stacks.count; stack++) {
			uint32_t node = calls.nodes[c->stacks[which][stack]];
			starts[stack] = node ? 2 * node + 1 : 0;
		}
		c->by_function.starts[which] = starts;
	}
	free(open_until);
	call_tree_free(&calls);
}

/* Its kind and text, in the names of the comparison. */
static uint64_t text_key(const comparison *c, int which, const operation_cost *of)
{
	const profile *p = c->sides[which].p;
	const profile_operation *operation = profile_operation_at(p, of->id);
	return MAP_KEY(operation->kind, profile_add_string(c->names, profile_string(p, operation->text)));
}

/* Two test runs seldom share a port, so the target counts only for a text that has several on one side. */
static void link_operations(comparison *c)
{
	map uses[SIDES] = {0};
	for (int which = BEFORE; which < SIDES; which++) {
		ARRAY_EACH (cost, c->sides[which].operations.all) {
			++*map_at(&uses[which], text_key(c, which, cost));
		}
	}
	c->by_operation = (partition){types[TYPE_OPERATIONS].measure, .by_operation = true};
	for (int which = BEFORE; which < SIDES; which++) {
		const profile *p = c->sides[which].p;
		uint32_t *starts = memory_alloc(p->operations.entries.count, sizeof(*starts));
		ARRAY_EACH (cost, c->sides[which].operations.all) {
			uint64_t key = text_key(c, which, cost);
			bool ambiguous = map_get(&uses[BEFORE], key) > 1 || map_get(&uses[AFTER], key) > 1;
			const char *target = ambiguous ? profile_string(p, profile_operation_at(p, cost->id)->target) : "";
			profile_operation shared = {KEY_HIGH(key), KEY_LOW(key), profile_add_string(c->names, target)};
			starts[cost->id] = profile_add_operation(c->names, &shared);
			operation_pair *pair = ARRAY_AT(c->operations, starts[cost->id]);
			pair->costs[which] = cost;
			pair->kind = shared.kind;
		}
		const cells *sampled = &c->sides[which].data->operations.sampled;
		ARRAY_EACH (each, *sampled) {
			operation_id id = starts[cells_detail(sampled, each->key.detail)->operation];
			ARRAY_AT(c->operations, id)->awake +=
				(each->key.kind == SONDE_SAMPLE_SLEEP ? -1 : 1) * (double) each->values[0];
		}
		c->by_operation.starts[which] = starts;
	}
	part_link *links = memory_alloc(c->operations.count, sizeof(*links));
	for (uint32_t id = 0; id < c->operations.count; id++) {
		links[id].part = id;
	}
	c->by_operation.links = links;
	c->by_operation.parts = c->operations.count;
	map_free(&uses[BEFORE]);
	map_free(&uses[AFTER]);
}

bool comparison_lists_operations(const comparison *c)
{
	return operation_costs_bear_on(c->sides->type) &&
		(c->sides[BEFORE].operations.all.count || c->sides[AFTER].operations.all.count);
}

void comparison_make(comparison *c, const side sides[SIDES], machine_bounds bounds)
{
	*c = (comparison){.sides = sides, .names = profile_new(), .time_noise = fmin(bounds.blind, PART_CHANGE_MIN)};
	unite_names(c);
	c->strata = strata_new(sides, c->names);
	call_tree cpu[SIDES];
	for (int which = BEFORE; which < SIDES; which++) {
		if ((double) sides[which].cpu_queue > BUSY_SHARE * (double) sides[which].total) {
			c->unevenness = fmin(BUSY_UNEVENNESS, bounds.witnessed);
		}
		weigh_values(c, which);
		cpu[which] = call_tree_new(c->names, &c->values[which], types[TYPE_CPU].measure, CALLS_BY_LINE);
	}
	c->machine = machine_estimate(sides, &c->strata, cpu, c->units, bounds);
	call_tree_free(&cpu[BEFORE]);
	call_tree_free(&cpu[AFTER]);
	link_functions(c);
	if (comparison_lists_operations(c) && sides[BEFORE].operations.seen.some && sides[AFTER].operations.seen.some) {
		link_operations(c);
	}
	if (sides->type == TYPE_RETAINED) {
		c->paths = path_changes_new(sides, c->names, c->stacks);
	}
}

void comparison_free(comparison *c)
{
	for (int which = BEFORE; which < SIDES; which++) {
		free(c->stacks[which]);
		cells_free(&c->values[which]);
		free((void *) c->by_function.starts[which]);
		free((void *) c->by_operation.starts[which]);
	}
	free((void *) c->by_function.links);
	free((void *) c->by_operation.links);
	free(c->depths);
	ARRAY_FREE(c->operations);
	path_changes_free(&c->paths);
	strata_free(&c->strata);
	profile_free(c->names);
}
