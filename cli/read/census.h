/* Counts processes, and those that had each problem. One process may be met in many blocks of history, and in the spool
 * as well. Private to the reader. A zeroed census is empty. */
#ifndef SONDE_READ_CENSUS_H
#define SONDE_READ_CENSUS_H

#include "store/profile.h"

typedef struct {
	uint64_t process; /* see profile_process_key */
	const profile_segment *segment;
	bool has_data;
} sighting;

typedef ARRAY(sighting) census;

/* Adds to the summary, and frees the census. The segments are the profile's. */
void census_conclude(census *of, profile *p);

#endif
