/* `sonde export -f pprof`: every type in one file. TYPE only chooses the one that viewers show first. */
#include <string.h>

#include "output/export/export_format.h"
#include "output/export/pprof.h"
#include "util/message.h"

static void write_labels(pprof_writer *writer, const cell_row *row, void *context)
{
	const aggregate *data = context;
	profile_labels labels = profile_labels_at(data->p, row->key.labels);
	ARRAY_EACH (label, labels) {
		pprof_add_pair(writer, *label);
	}
	if (row->key.detail) {
		pprof_add_span(writer, &cells_detail(&data->stacks, row->key.detail)->span, true);
	}
}

static void write_pprof(aggregate *data, const query *what, FILE *to)
{
	profile_order order = profile_order_stacks(data->p);
	cells_sort(&data->stacks, &order);
	profile_order_free(&order);
	resource all = {.cells = data->stacks};
	ARRAY_EACH (segment, data->p->segments) {
		resource_add_segment(&all, data->p, *segment);
		time_span_merge(&all.span, (*segment)->sampled);
	}
	export_column columns[EXPORT_COLUMNS_MAX];
	size_t count = export_columns(columns, resource_unmeasured(&all)), shown = count - 1;
	while (shown && strcmp(columns[shown].name, types[what->type].pprof_name) != 0) {
		shown--;
	}
	if (strcmp(columns[shown].name, types[what->type].pprof_name) != 0) {
		message_warning("the type %s was not recorded, so it is left out", types[what->type].name);
	}
	pprof_layout layout = {
		.columns = columns,
		.column_count = count,
		.default_column = shown,
		.period_type = "wall",
		.period_unit = "nanoseconds",
		.period = resource_period(&all, data->p),
		.labels = write_labels,
		.context = data,
		.file = to,
	};
	buffer packed = {0};
	pprof_write(&packed, data->p, &all, &(size_t){0}, &layout);
	buffer_free(&packed);
}

const export_format export_format_pprof = {
	.name = "pprof", .binary = true, .all_types = true, .keeps = KEEP_LABELS | KEEP_SPANS, .write = write_pprof};
