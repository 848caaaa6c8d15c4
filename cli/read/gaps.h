/* What has been evicted from a spool, as its writers noted it. */
#ifndef SONDE_READ_GAPS_H
#define SONDE_READ_GAPS_H

#include "read/filter.h"
#include "format/format.h"
#include "util/memory.h"

typedef ARRAY(sonde_gap) gap_list;

/* Adds the entries of one user's list. */
void gaps_read(gap_list *to, const char *path);
/* Leaves the part of it that is after that time. False if there is none. */
bool gaps_cut(sonde_gap *gap, int64_t time);
/* Says which part of the filter's range of time is gone, and why; NULL if none is. The caller frees it. */
char *gaps_describe(const gap_list *gaps, const filter *only);
/* "to keep within sonde.max_size" */
const char *gaps_cause(sonde_gap_cause cause);

#endif
