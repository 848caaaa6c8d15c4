/* The calls of operations, added up. A zeroed set is empty. */
#ifndef SONDE_STORE_OPERATIONS_H
#define SONDE_STORE_OPERATIONS_H

#include "store/cells.h"

#define TIME_STATES (SONDE_SAMPLE_QUEUE + 1)

/* As in JSON. */
static inline const char *time_state_name(unsigned state)
{
	static const char *const names[TIME_STATES] = {"cpu", "sleep", "queue"};
	return names[state];
}

typedef ARRAY(uint32_t) operation_details; /* by operation */

typedef struct {
	/* Of SONDE_SAMPLE_OPERATION and KIND_OPERATION_ERRORS. The detail is the operation, and no stack has its leaf. */
	cells calls;
	cells overlaps; /* keyed like `calls`: by how much the time of a run's calls exceeds its length */
	ARRAY(int64_t) most; /* by operation: the most calls in one request */
	cells sampled; /* the time samples that were taken in an operation, which is the detail; by stack and labels */

	/* Private. */
	operation_details call_details, overlap_details, sampled_details;
	map by_request; /* of the current process, by MAP_KEY(request, operation): calls */
} operations;

/* `key` has the stack, the labels and the step. */
void operations_add(operations *to, cell_key key, const profile_sample *sample);
/* Adds a run to a process's calls by request and operation, and gives those of its own. */
int64_t operations_calls_so_far(map *by_request, const profile_sample *sample);
void operations_add_time(operations *to, labels_id labels, const profile_sample *sample);
void operations_end_process(operations *to);
void operations_settle(operations *of);
/* Frees `from`. */
void operations_merge(operations *into, operations *from, const profile_ids *ids);
void operations_free(operations *of);

static inline operation_id operations_of_cell(const operations *in, const cell *of)
{
	return cells_detail(&in->calls, of->key.detail)->operation;
}

#endif
