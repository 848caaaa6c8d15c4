/* Sums by time step, stack, labels and detail. Every view and every export is made from such a table.
 * A key may be in several cells, so two tables merge by being put end to end. A zeroed table is empty. */
#ifndef SONDE_STORE_CELLS_H
#define SONDE_STORE_CELLS_H

#include "store/visitor.h"

#define CELLS_QUEUE_SIZE 64

/* What else a table may tell apart. Zero it with memset: its bytes are compared. */
typedef struct {
	uint64_t thread;
	int64_t time;
	labels_id meta, service; /* of the segment */
	operation_id operation;
	profile_span span;
	uint8_t root_id[SONDE_SPAN_ID_SIZE]; /* the span of the whole request */
	bool web; /* in a web request */
} cell_detail;

/* What a table does not tell apart is 0. */
typedef struct {
	stack_id stack;
	labels_id labels;
	uint32_t detail; /* from cells_add_detail */
	uint16_t step, kind;
} cell_key;

typedef struct {
	cell_key key;
	int64_t values[2];
} cell;

typedef struct {
	cell *items;
	size_t count, capacity;
	intern_table details;

	/* Private. The slots find the last `indexed` cells. Each is 0, or has the cell's place among those + 1 in its low
	 * bits, and the rest of the key's hash above them. */
	uint32_t *slots;
	size_t slot_count, indexed;
	cell queue[CELLS_QUEUE_SIZE];
	uint8_t queued, last_queued[KINDS];
} cells;

/* The cells of one key, whatever their kinds: one row, with a column for each measure. */
typedef struct {
	cell_key key;
	int64_t values[KINDS][2];
} cell_row;

/* Returns whether that took a new cell. */
bool cells_add(cells *to, cell added);
/* The same, much faster in a large table, since the cache misses of many additions overlap. */
void cells_queue(cells *to, cell_key key, int64_t first, int64_t second);
/* Adds what is queued, and frees what only speeds up additions. */
void cells_finish(cells *of);
/* Frees `from`. */
void cells_merge(cells *into, cells *from, const profile_ids *ids);
void cells_free(cells *of);

uint32_t cells_add_detail(cells *to, const cell_detail *detail);
const cell_detail *cells_detail(const cells *of, uint32_t id);
/* Fills in the span of a sample that has one, and its root. */
void cell_detail_set_span(cell_detail *of, const profile_sample *sample);

/* Sorts by key, with the stacks in the order of the call tree, and leaves each key in one cell. */
void cells_sort(cells *of, const profile_order *order);
/* Of a sorted table: the row that starts at cell `at`. Returns where the next one does. */
size_t cells_row(const cells *of, size_t at, cell_row *row);
/* By key, for qsort. */
int cells_compare(const void *left, const void *right);

#endif
