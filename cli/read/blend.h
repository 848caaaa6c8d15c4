/* What one read takes from the spool, and what from history, so that nothing counts twice.
 *
 * Raw data tells more, so history answers only for its window: the time before its horizon. There the reader leaves out
 * what the archived chunks of a segment hold. Where history has to answer anyway, or somebody waits, and the spool is
 * large, the window takes in all time. */
#ifndef SONDE_READ_BLEND_H
#define SONDE_READ_BLEND_H

#include "read/catalog.h"
#include "store/timelines.h"

typedef struct {
	bool sums; /* or else only whole requests will do */
	timeline_choice examples;
} blend_needs;

typedef struct {
	/* As in a catalog, with what history gives among them. Without a history they are the catalog's own, which a
	 * visitor may still shorten during the read. */
	ARRAY(catalog_segment) entries;
	time_span extent; /* of all history */
	time_span searched; /* where it could give only the requests that it has kept whole */

	/* Private. */
	ARRAY(stored_part *) parts;
	ARRAY(char *) problems;
	time_span summed, damaged;
	int64_t grain, forgotten;
	size_t kept_requests;
	bool lacks_heaps, lacks_requests, lags;
} blend;

blend blend_new(const catalog *from, const filter *only, blend_needs needs);
/* After the read: gives the profile its notices. */
void blend_tell(const blend *of, const filter *only, profile *p);
void blend_free(blend *of);

#endif
