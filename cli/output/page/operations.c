#include "output/page/operations.h"

/* A listed operation takes the room of so many cells. */
#define CELLS_PER_OPERATION 10

typedef struct listed_operation {
	const operation_cost *cost;
	double weight;
	stack_id leaf; /* by itself, which gives the page its name */
} listed_operation;

static int weightiest_first(const void *left, const void *right)
{
	const listed_operation *a = left, *b = right;
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->cost->id, b->cost->id);
}

/* By the shares of time, calls and failures, since each can be why somebody looks. */
static void rank(page_operations *of)
{
	double time = 1, count = 1, errors = 1;
	ARRAY_EACH (each, of->costs.all) {
		time += (double) each->time;
		count += (double) each->count;
		errors += (double) each->errors;
	}
	ARRAY_EACH (each, of->costs.all) {
		double weight = (double) each->time / time + (double) each->count / count + (double) each->errors / errors;
		ARRAY_PUSH(of->ranked, (listed_operation){each, weight, profile_add_operation_leaf(of->data->p, 0, each->id)});
	}
	ARRAY_SORT(of->ranked, weightiest_first);
	for (uint32_t i = 0; i < of->ranked.count; i++) {
		*ARRAY_AT(of->ranks, of->ranked.items[i].cost->id) = i;
	}
}

static void find_sites(page_operations *of)
{
	const profile *p = of->data->p;
	map by_frame = {0};
	ARRAY_EACH (each, of->data->operations.calls) {
		stack_id at = each->key.stack;
		frame_id asker = (frame_id) map_get(&of->costs.askers, at);
		uint64_t *site = map_at(&by_frame, asker);
		while (!*site && at && p->stacks.items[at].frame != asker) {
			at = profile_stack_parent(p, at);
		}
		*site = *site ? *site : at;
		*map_at(&of->sites, each->key.stack) = *site;
	}
	map_free(&by_frame);
}

page_operations page_operations_new(aggregate *data)
{
	page_operations made = {data, operation_costs_new(data), .period = 1};
	rank(&made);
	find_sites(&made);
	made.kept = made.ranked.count;
	return made;
}

uint32_t page_operations_place(const page_operations *in, operation_id id)
{
	uint32_t place = in->ranks.items[id];
	return place < in->kept ? place : (uint32_t) in->kept + profile_operation_at(in->data->p, id)->kind;
}

/* Gives up, and returns false, at more than `limit` cells. */
static bool add_up(page_operations *of, page_contexts *contexts, size_t limit)
{
	const operations *all = &of->data->operations;
	cells_free(&of->shown);
	ARRAY_EACH (each, all->calls) {
		uint32_t place = page_operations_place(of, operations_of_cell(all, each));
		cell_key key = {place < of->kept ? (stack_id) map_get(&of->sites, each->key.stack) : 0,
			contexts_id(contexts, each->key.labels), place, (uint16_t) (each->key.step / of->period), each->key.kind};
		cells_add(&of->shown, (cell){key, {each->values[0], each->values[1]}});
		if (of->shown.count > limit) {
			return false;
		}
	}
	return true;
}

void page_operations_fit(page_operations *of, page_contexts *contexts, size_t limit, cells *used)
{
	int64_t steps = of->data->shape.axis.steps;
	of->kept = MIN(of->kept, limit / CELLS_PER_OPERATION);
	while (!add_up(of, contexts, of->kept || of->period < steps ? limit : SIZE_MAX)) {
		if (of->period < steps) {
			of->period *= 2;
		} else {
			of->kept /= 2;
		}
	}
	ARRAY_EACH (each, of->shown) {
		ARRAY_PUSH(*used, (cell){{.stack = each->key.stack}, {1}});
	}
	for (size_t i = 0; i < of->kept; i++) {
		ARRAY_PUSH(*used, (cell){{.stack = of->ranked.items[i].leaf}, {1}});
	}
}

static json_t *list_json(const page_operations *of, const page *in)
{
	const profile *p = of->data->p;
	json_t *list = json_array();
	for (size_t i = 0; i < of->kept; i++) {
		const listed_operation *each = &of->ranked.items[i];
		const profile_operation *operation = profile_operation_at(p, each->cost->id);
		json_array_append_new(list,
			json_pack("{ss ss ss* sI sI}", "kind", sonde_operation_kind_name(operation->kind), "target",
				profile_string(p, operation->target), "name",
				each->cost->name != operation->text ? profile_string(p, each->cost->name) : NULL, "most",
				INT(each->cost->most), "leaf", INT(in->function_ids[profile_stack_leaf(p, each->leaf)->function])));
	}
	for (sonde_operation_kind kind = 0; of->kept < of->ranked.count && kind < SONDE_OPERATION_KINDS; kind++) {
		json_array_append_new(list,
			json_pack("{ss ss si si}", "kind", sonde_operation_kind_name(kind), "target", "", "most", 0, "leaf", 0));
	}
	return list;
}

static void write_cells(page_operations *of, page *to)
{
	cells_finish(&of->shown);
	ARRAY_SORT(of->shown, cells_compare);
	ARRAY(cell) rows = {0};
	ARRAY(int64_t) errors = {0};
	for (size_t at = 0; at < of->shown.count;) {
		cell_row row;
		at = cells_row(&of->shown, at, &row);
		const int64_t *calls = row.values[SONDE_SAMPLE_OPERATION];
		ARRAY_PUSH(rows, (cell){row.key, {calls[0], calls[1]}});
		ARRAY_PUSH(errors, row.values[KIND_OPERATION_ERRORS][0]);
	}
	PAGE_COLUMN(to, "calls", "operation", i, rows.count, rows.items[i].key.detail);
	PAGE_COLUMN(to, "calls", "site", i, rows.count, to->calls.nodes[rows.items[i].key.stack]);
	PAGE_COLUMN(to, "calls", "context", i, rows.count, rows.items[i].key.labels);
	PAGE_COLUMN(to, "calls", "period", i, rows.count, rows.items[i].key.step);
	PAGE_COLUMN(to, "calls", "count", i, rows.count, rows.items[i].values[0]);
	PAGE_COLUMN(to, "calls", "microseconds", i, rows.count, rows.items[i].values[1] / NS_PER_US);
	PAGE_COLUMN(to, "calls", "errors", i, errors.count, errors.items[i]);
	ARRAY_FREE(rows);
	ARRAY_FREE(errors);
}

void page_operations_write(page_operations *of, page *to)
{
	const time_axis *axis = &of->data->shape.axis;
	page_set(to, "operations", list_json(of, to));
	page_set(to, "operationPeriod", json_integer(of->period));
	write_cells(of, to);
	if (of->period > 1) {
		page_note(to,
			"Each operation's calls are added up in steps of %s. For a selection of time that cuts such a step, "
			"its figures are estimates.",
			units_duration(MIN(of->period, axis->steps) * axis->width).text);
	}
	if (of->kept < of->ranked.count) {
		page_note(to, "Of %s operations, the %s heaviest are listed. The rest of each kind are merged as [other].",
			units_count((int64_t) of->ranked.count).text, units_count((int64_t) of->kept).text);
	}
}

void page_operations_free(page_operations *of)
{
	operation_costs_free(&of->costs);
	map_free(&of->sites);
	ARRAY_FREE(of->ranked);
	ARRAY_FREE(of->ranks);
	cells_free(&of->shown);
}
