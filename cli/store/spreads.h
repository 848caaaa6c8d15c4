/* How much each operation varies among the web requests and jobs of an endpoint. A zeroed set is empty. */
#ifndef SONDE_STORE_SPREADS_H
#define SONDE_STORE_SPREADS_H

#include "store/visitor.h"

typedef struct {
	string_id endpoint;
	operation_id operation;
	/* Over the requests, of their calls and of their time. */
	int64_t sums[2];
	__int128 squares[2];
} operation_spread;

typedef struct {
	operation_spread *items;
	size_t count, capacity;
	map places; /* private: by a MAP_KEY whose low half is the operation, the index + 1 */
} spread_table;

typedef struct {
	spread_table by_endpoint;
	spread_table by_request; /* private: of the current process, and without squares */
} spreads;

/* Takes a run of calls. */
void spreads_add(spreads *to, const profile_sample *sample);
void spreads_end_process(spreads *to);
/* Frees `from`. */
void spreads_merge(spreads *into, spreads *from, const profile_ids *ids);
void spreads_free(spreads *of);

#endif
