/* Callgrind's format: each function's own cost by line, and the inclusive cost of each call from a line.
 *
 * Readers add up the calls into a function for its inclusive cost, so a call into a function that is already on the
 * stack is written with cost 0. A sampler counts no calls, but callgrind_annotate misreads `calls=0`: all are 1. */
#include <inttypes.h>

#include "output/export/export_format.h"
#include "store/model.h"
#include "util/text.h"

/* A routine is what the format tells apart: a file and a name. It is known by the first function that has them. */
typedef struct {
	function_id routine, callee; /* callee 0: the line's own cost */
	uint32_t line;
	int64_t value;
} cost;

typedef struct {
	const profile *profile;
	FILE *to;
	function_id *routines; /* by function */
	map values; /* by calling frame and callee */
	map named_files;
	bool *named_routines;
} writer;

static function_id *find_routines(const profile *p)
{
	function_id *routines = memory_alloc(profile_function_count(p), sizeof(*routines));
	map firsts = {0};
	for (function_id id = 1; id < profile_function_count(p); id++) {
		const profile_function *function = profile_function_at(p, id);
		uint64_t *first = map_at(&firsts, MAP_KEY(function->file, function->name));
		*first = *first ? *first : id;
		routines[id] = (function_id) *first;
	}
	map_free(&firsts);
	return routines;
}

static function_id routine_of(const writer *w, stack_id stack)
{
	return w->routines[profile_stack_leaf(w->profile, stack)->function];
}

static void add_stack(writer *w, stack_id stack, int64_t self, int64_t called)
{
	const profile_stack *stacks = w->profile->stacks.items;
	if (self) {
		*map_at(&w->values, MAP_KEY(stacks[stack].frame, 0)) += (uint64_t) self;
	}
	if (stacks[stack].parent) {
		*map_at(&w->values, MAP_KEY(stacks[stacks[stack].parent].frame, routine_of(w, stack))) += (uint64_t) called;
	}
}

/* Depth first, to know which routines are on the stack. */
static void add_costs(writer *w, const model *totals, profile_type type)
{
	const profile *p = w->profile;
	int64_t *inclusive = model_inclusive(totals, p, type);
	stack_id *unvisited = memory_alloc(p->stacks.count, sizeof(stack_id));
	stack_id *siblings = memory_alloc(p->stacks.count, sizeof(stack_id));
	for (stack_id stack = (stack_id) p->stacks.count - 1; stack; stack--) {
		if (inclusive[stack]) {
			siblings[stack] = unvisited[profile_stack_parent(p, stack)];
			unvisited[profile_stack_parent(p, stack)] = stack;
		}
	}
	uint32_t *active = memory_alloc(profile_function_count(p), sizeof(*active));
	for (stack_id stack = 0; stack || unvisited[0];) {
		stack_id child = unvisited[stack];
		if (child) {
			unvisited[stack] = siblings[child];
			bool recursive = active[routine_of(w, child)]++;
			add_stack(w, child, model_self(totals, type, child), recursive ? 0 : inclusive[child]);
			stack = child;
		} else {
			active[routine_of(w, stack)]--;
			stack = profile_stack_parent(p, stack);
		}
	}
	free(active);
	free(siblings);
	free(unvisited);
	free(inclusive);
}

static int compare_costs(const void *left, const void *right)
{
	const cost *a = left, *b = right;
	int order = COMPARE(a->routine, b->routine);
	order = order ? order : COMPARE(a->line, b->line);
	return order ? order : COMPARE(a->callee, b->callee);
}

static void write_name(writer *w, const char *prefix, const char *field, uint32_t id, const char *name)
{
	fprintf(w->to, "%s%s=(%" PRIu32 ")%s", prefix, field, id, name ? " " : "");
	text_print(w->to, name ? name : "");
	fputc('\n', w->to);
}

static void write_routine(writer *w, const char *prefix, function_id routine)
{
	const profile_function *function = profile_function_at(w->profile, routine);
	const char *file = function->file ? profile_string(w->profile, function->file) : "php:internal";
	write_name(w, prefix, "fl", function->file + 1, (*map_at(&w->named_files, function->file))++ ? NULL : file);
	write_name(
		w, prefix, "fn", routine, w->named_routines[routine] ? NULL : profile_string(w->profile, function->name));
	w->named_routines[routine] = true;
}

static void write_costs(writer *w)
{
	ARRAY(cost) costs = {0};
	const map_entry *entry;
	for (size_t at = 0; (entry = map_next(&w->values, &at));) {
		const profile_frame *frame = profile_frame_at(w->profile, KEY_HIGH(entry->key));
		ARRAY_PUSH(
			costs, (cost){w->routines[frame->function], KEY_LOW(entry->key), frame->line, (int64_t) entry->value});
	}
	ARRAY_SORT(costs, compare_costs);
	for (size_t i = 0; i < costs.count; i++) {
		const cost *item = &costs.items[i];
		if (!i || item->routine != item[-1].routine) {
			fputc('\n', w->to);
			write_routine(w, "", item->routine);
		}
		if (item->callee) {
			write_routine(w, "c", item->callee);
			fprintf(w->to, "calls=1 %" PRIu32 "\n", profile_function_at(w->profile, item->callee)->line);
		}
		fprintf(w->to, "%" PRIu32 " %" PRId64 "\n", item->line, item->value);
	}
	ARRAY_FREE(costs);
}

static bool write_callgrind(profile *p, const query *what, FILE *to)
{
	static const char *const events[TYPE_COUNT] = {
		[TYPE_WALL] = "Wall_ns",
		[TYPE_CPU] = "CPU_ns",
		[TYPE_WAIT] = "Wait_ns",
		[TYPE_ALLOC] = "Alloc_bytes",
		[TYPE_ALLOC_COUNT] = "Allocations",
		[TYPE_HEAP] = "Heap_bytes",
		[TYPE_HEAP_PEAK] = "Heap_peak_bytes",
		[TYPE_EXCEPTIONS] = "Exceptions",
	};
	model totals = {0};
	if (!model_read(&totals, p, what, MODEL_TYPE(what->type))) {
		return false;
	}
	writer w = {.profile = p, .to = to, .routines = find_routines(p)};
	w.named_routines = memory_alloc(profile_function_count(p), sizeof(bool));
	add_costs(&w, &totals, what->type);
	fprintf(to,
		"# callgrind format\nversion: 1\ncreator: sonde " SONDE_VERSION
		"\npositions: line\nevents: %s\nsummary: %" PRId64 "\n",
		events[what->type], p->summary.totals[what->type]);
	write_costs(&w);
	map_free(&w.values);
	map_free(&w.named_files);
	free(w.named_routines);
	free(w.routines);
	model_free(&totals);
	return true;
}

const export_format export_format_callgrind = {.name = "callgrind", .write = write_callgrind};
