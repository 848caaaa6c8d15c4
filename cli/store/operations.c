#include "store/operations.h"

#include <string.h>

void operations_add(operations *to, cell_key key, const profile_sample *sample)
{
	uint32_t *known = ARRAY_AT(to->details, sample->operation);
	if (!*known) {
		cell_detail detail;
		memset(&detail, 0, sizeof(detail));
		detail.operation = sample->operation;
		*known = cells_add_detail(&to->calls, &detail);
	}
	key.detail = *known;
	key.kind = SONDE_SAMPLE_OPERATION;
	cells_queue(&to->calls, key, sample->values[0], sample->values[1]);
	if (sample->errors) {
		key.kind = KIND_OPERATION_ERRORS;
		cells_queue(&to->calls, key, sample->errors, 0);
	}
	if (sample->request_id && sample->values[0]) {
		uint64_t *calls = map_at(&to->by_request, MAP_KEY(sample->request_id, sample->operation));
		int64_t *most = ARRAY_AT(to->most, sample->operation);
		*calls += (uint64_t) sample->values[0];
		*most = MAX(*most, (int64_t) *calls);
	}
}

void operations_add_time(operations *to, const profile_sample *sample)
{
	if (sample->operation) {
		sum_add(&ARRAY_AT(to->sampled, sample->operation)->by_state[sample->kind], sample->values[0]);
	}
}

void operations_end_process(operations *to)
{
	map_free(&to->by_request);
}

void operations_merge(operations *into, operations *from, const profile_ids *ids)
{
	cells_merge(&into->calls, &from->calls, ids);
	for (operation_id id = 0; id < from->most.count; id++) {
		int64_t *most = ARRAY_AT(into->most, ids->operations[id]);
		*most = MAX(*most, from->most.items[id]);
	}
	for (operation_id id = 0; id < from->sampled.count; id++) {
		operation_time *time = ARRAY_AT(into->sampled, ids->operations[id]);
		for (unsigned state = 0; state < TIME_STATES; state++) {
			sum_add(&time->by_state[state], from->sampled.items[id].by_state[state]);
		}
	}
	operations_free(from);
}

void operations_free(operations *of)
{
	cells_free(&of->calls);
	ARRAY_FREE(of->most);
	ARRAY_FREE(of->sampled);
	ARRAY_FREE(of->details);
	map_free(&of->by_request);
}
