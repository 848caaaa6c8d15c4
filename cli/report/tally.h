/* Sums by key, which can then be ranked. A zeroed tally is empty. */
#ifndef SONDE_REPORT_TALLY_H
#define SONDE_REPORT_TALLY_H

#include "util/map.h"
#include "util/memory.h"

typedef struct {
	uint64_t key;
	int64_t self, total; /* a tally that needs one sum uses `self` */
} tally_row;

typedef struct {
	ARRAY(tally_row) rows;
	map index; /* key to row + 1 */
} tally;

/* The two halves of a MAP_KEY. */
#define KEY_HIGH(key) ((uint32_t) ((key) >> 32))
#define KEY_LOW(key) ((uint32_t) (key))

/* The key's row, added if it is new. The pointer holds until the next call. */
tally_row *tally_at(tally *of, uint64_t key);
/* A zeroed row if the key is absent. */
tally_row tally_get(const tally *of, uint64_t key);
/* Largest first. */
void tally_rank_by_self(tally *of);
void tally_rank_by_total(tally *of);
void tally_free(tally *of);

#endif
