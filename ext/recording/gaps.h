/* The list of what has been evicted from a user's directory, by which a report knows what it lacks. Writer thread
 * only. It holds spans of time and no counts, so noting a file twice changes nothing. */
#ifndef SONDE_GAPS_H
#define SONDE_GAPS_H

#include "spool.h"

typedef struct {
	sonde_gap items[SONDE_GAPS_MAX + 1];
	size_t count;
} sonde_gaps;

/* Fails only where the list is there but the process is another user just now. Both set errno. */
bool sonde_gaps_load(sonde_gaps *gaps, const sonde_spool *spool);
/* Joins gaps of one cause that touch and, if the list is full, those that are nearest for their age. */
void sonde_gaps_add(sonde_gaps *gaps, sonde_gap gap);
bool sonde_gaps_save(const sonde_gaps *gaps, const sonde_spool *spool);

#endif
