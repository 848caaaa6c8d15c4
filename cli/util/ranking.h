/* Sums by key, which can then be ranked. A zeroed ranking is empty. */
#ifndef SONDE_UTIL_RANKING_H
#define SONDE_UTIL_RANKING_H

#include "util/map.h"
#include "util/memory.h"

typedef struct {
	uint64_t key;
	int64_t self, total; /* a ranking that needs one sum uses `self` */
} ranking_row;

typedef struct {
	ARRAY(ranking_row) rows;
	map index; /* key to row + 1 */
} ranking;

/* The key's row, added if it is new. The pointer holds until the next call. */
ranking_row *ranking_at(ranking *of, uint64_t key);
/* A zeroed row if the key is absent. */
ranking_row ranking_get(const ranking *of, uint64_t key);
/* Largest first. */
void ranking_sort_by_self(ranking *of);
void ranking_sort_by_total(ranking *of);
void ranking_free(ranking *of);

#endif
