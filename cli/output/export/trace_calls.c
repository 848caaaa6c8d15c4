#include "output/export/trace_calls.h"

#include <string.h>

void trace_calls_write_run(trace_writer *out, profile *p, const profile_sample *run, bool details)
{
	profile_operation operation = *profile_operation_at(p, run->operation);
	const char *kind = sonde_operation_kind_name(operation.kind), *name = kind;
	if (details) {
		stack_id leaf = profile_add_operation_leaf(p, 0, run->operation);
		name = profile_function_name(p, profile_stack_leaf(p, leaf)->function);
	}
	json_t *arguments = json_pack("{ss sI sI sI ss*}", "kind", kind, "count", INT(run->values[0]), "time_us",
		INT(run->values[1] / NS_PER_US), "errors", INT(run->errors), "target",
		details ? profile_text(p, operation.target) : NULL);
	int64_t end = run->time / NS_PER_US, start = end - run->length / NS_PER_US;
	trace_write_activity(out, (trace_activity){TRACK_OPERATIONS, run->thread, start, end, name, arguments, 0}, false);
}

void trace_calls_add_transfer(trace_transfers *to, const profile *p, const profile_sample *sample)
{
	bool socket = strcmp(profile_string(p, profile_label_value(p, sample->labels, LABEL_IO_KIND)), "socket") == 0;
	bool written = sample->kind == SONDE_SAMPLE_IO_WRITE;
	ARRAY_PUSH(*to, (trace_transfer){sample->time / NS_PER_US, sample->values[0], written, socket});
}

static int compare_transfers(const void *left, const void *right)
{
	const trace_transfer *a = left, *b = right;
	int order = COMPARE(a->written, b->written);
	return order ? order : COMPARE(a->time, b->time);
}

/* Viewers keep any one value of an instant, so each instant gets one. */
void trace_calls_write_totals(trace_writer *out, trace_transfers *transfers, uint64_t thread)
{
	int64_t totals[2][2] = {{0}};
	ARRAY_SORT(*transfers, compare_transfers);
	for (size_t i = 0; i < transfers->count; i++) {
		const trace_transfer *each = &transfers->items[i];
		int64_t *total = totals[each->written];
		sum_add(&total[each->socket], each->bytes);
		if (i + 1 == transfers->count || compare_transfers(each, each + 1)) {
			trace_write_event(out, "C", "io", types[each->written ? TYPE_IO_WRITE : TYPE_IO_READ].title, thread,
				each->time, json_pack("{s{sI sI}}", "args", "file", INT(total[0]), "socket", INT(total[1])));
		}
	}
	ARRAY_FREE(*transfers);
}
