/* When the archiver makes its next pass. Times are in nanoseconds. */
#ifndef SONDE_ARCHIVE_PACE_H
#define SONDE_ARCHIVE_PACE_H

#include "read/gaps.h"

/* The pause after a pass, of at most a minute. The `last` is 0 after the first. */
int64_t pace_choose(int64_t last, const gap_list *evictions, int64_t now);
int64_t pace_time_to_next(int64_t pause, int64_t now);

#endif
