/* The calls of operations, added up. A zeroed set is empty. */
#ifndef SONDE_STORE_OPERATIONS_H
#define SONDE_STORE_OPERATIONS_H

#include "store/cells.h"

#define TIME_STATES (SONDE_SAMPLE_QUEUE + 1)

typedef struct {
	int64_t by_state[TIME_STATES];
} operation_time;

typedef struct {
	/* Of SONDE_SAMPLE_OPERATION and KIND_OPERATION_ERRORS. The detail is the operation, and no stack has its leaf. */
	cells calls;
	ARRAY(int64_t) most; /* by operation: the most calls in one request */
	ARRAY(operation_time) sampled; /* by operation: the time samples that were taken in it */

	/* Private. */
	ARRAY(uint32_t) details; /* by operation */
	map by_request; /* of the current process, by MAP_KEY(request, operation): calls */
} operations;

/* `key` has the stack, the labels and the step. */
void operations_add(operations *to, cell_key key, const profile_sample *sample);
void operations_add_time(operations *to, const profile_sample *sample);
void operations_end_process(operations *to);
/* Frees `from`. */
void operations_merge(operations *into, operations *from, const profile_ids *ids);
void operations_free(operations *of);

static inline operation_id operations_of_cell(const operations *in, const cell *of)
{
	return cells_detail(&in->calls, of->key.detail)->operation;
}

#endif
