/* When the archiver makes its next pass. Times are in nanoseconds. */
#ifndef SONDE_ARCHIVE_PACE_H
#define SONDE_ARCHIVE_PACE_H

#include "read/gaps.h"

/* Starts zeroed. */
typedef struct {
	int64_t pause; /* between passes: under a minute, or whole minutes */
	double inflow; /* bytes a minute that the spool gained, when that was last seen */
	double held; /* bytes in the spool then */
} pace;

/* Chooses the pause after a pass. */
void pace_choose(pace *of, const gap_list *evictions, int64_t now);
int64_t pace_time_to_next(const pace *of, int64_t now);

#endif
