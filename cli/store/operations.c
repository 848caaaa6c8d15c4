#include "store/operations.h"

#include <string.h>

static uint32_t detail_of(cells *in, operation_details *details, operation_id operation)
{
	uint32_t *known = ARRAY_AT(*details, operation);
	if (!*known) {
		cell_detail detail;
		memset(&detail, 0, sizeof(detail));
		detail.operation = operation;
		*known = cells_add_detail(in, &detail);
	}
	return *known;
}

void operations_add(operations *to, cell_key key, const profile_sample *sample)
{
	key.detail = detail_of(&to->calls, &to->call_details, sample->operation);
	key.kind = SONDE_SAMPLE_OPERATION;
	cells_queue(&to->calls, key, sample->values[0], sample->values[1]);
	if (sample->length < sample->values[1]) {
		cell_key same = key;
		same.detail = detail_of(&to->overlaps, &to->overlap_details, sample->operation);
		cells_queue(&to->overlaps, same, sample->values[1] - sample->length, 0);
	}
	if (sample->errors) {
		key.kind = KIND_OPERATION_ERRORS;
		cells_queue(&to->calls, key, sample->errors, 0);
	}
	int64_t calls = operations_calls_so_far(&to->by_request, sample);
	if (calls) {
		int64_t *most = ARRAY_AT(to->most, sample->operation);
		*most = MAX(*most, calls);
	}
}

int64_t operations_calls_so_far(map *by_request, const profile_sample *sample)
{
	if (!sample->request_id || !sample->values[0]) {
		return sample->sum ? sample->sum->most : 0;
	}
	uint64_t *calls = map_at(by_request, MAP_KEY(sample->request_id, sample->operation));
	return (int64_t) (*calls += (uint64_t) sample->values[0]);
}

void operations_add_time(operations *to, labels_id labels, const profile_sample *sample)
{
	if (sample->operation) {
		uint32_t detail = detail_of(&to->sampled, &to->sampled_details, sample->operation);
		cell_key key = {sample->stack, labels, detail, .kind = (uint16_t) sample->kind};
		cells_queue(&to->sampled, key, sample->values[0], sample->values[1]);
	}
}

void operations_end_process(operations *to)
{
	map_free(&to->by_request);
}

void operations_settle(operations *of)
{
	cells_finish(&of->calls);
	cells_finish(&of->overlaps);
	cells_finish(&of->sampled);
}

void operations_merge(operations *into, operations *from, const profile_ids *ids)
{
	cells_merge(&into->calls, &from->calls, ids);
	for (operation_id id = 0; id < from->most.count; id++) {
		int64_t *most = ARRAY_AT(into->most, ids->operations[id]);
		*most = MAX(*most, from->most.items[id]);
	}
	cells_merge(&into->overlaps, &from->overlaps, ids);
	cells_merge(&into->sampled, &from->sampled, ids);
	operations_free(from);
}

void operations_free(operations *of)
{
	cells_free(&of->calls);
	ARRAY_FREE(of->most);
	cells_free(&of->overlaps);
	cells_free(&of->sampled);
	ARRAY_FREE(of->overlap_details);
	ARRAY_FREE(of->call_details);
	ARRAY_FREE(of->sampled_details);
	map_free(&of->by_request);
}
