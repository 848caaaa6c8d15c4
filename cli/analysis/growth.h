/* Heaps that keep growing after their warm-up, and the lines that allocated what stays. */
#ifndef SONDE_ANALYSIS_GROWTH_H
#define SONDE_ANALYSIS_GROWTH_H

#include "store/visitor.h"
#include "store/ranking.h"

typedef struct {
	frame_id site;
	function_id builtin; /* that the line called to allocate, or 0 */
	int64_t bytes, blocks; /* gained */
	bool container; /* its blocks get larger: an array or string that is appended to */
} growth_site;

/* Sums over the heaps that grew. */
typedef struct {
	int64_t heaps, bytes, requests, duration;
	int64_t used, limit; /* of the largest, at its last snapshot */
	ARRAY(growth_site) sites; /* largest first */
	map index;
} growth_trend;

typedef struct {
	growth_trend per_request; /* workers, whose heap outlives their requests */
	growth_trend per_second; /* heaps that finished no request meanwhile */
	int64_t watched; /* heaps with enough snapshots to tell */
	ARRAY(struct growth_snapshot) snapshots; /* of the current process */
} growth;

void growth_add_heap(growth *to, const profile *p, const profile_heap *heap);
void growth_end_process(growth *to);
void growth_finish(growth *to);
void growth_free(growth *of);

#endif
