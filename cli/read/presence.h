/* Who recorded when: enough to list services, hosts and releases, and to find deploys, without decoding a sample. */
#ifndef SONDE_READ_PRESENCE_H
#define SONDE_READ_PRESENCE_H

#include "read/catalog.h"

/* A text that was not set is "". Equal texts of one list are the same pointer. */
typedef struct {
	const char *service, *env, *version, *host;
	time_span span;
	bool resumed; /* its process is known to be older than the span */
} presence;

/* In no order. One key may come many times, with spans that overlap. A zeroed list is empty. */
typedef struct {
	ARRAY(presence) all;
	intern_table texts;
} presences;

/* Adds a row for each process and key, whatever range the segments have been given. Unless the catalog is dated, the
 * rows' ends are estimates. A history adds one for each key and hour. */
void presences_add_catalog(presences *to, const catalog *from);
void presences_free(presences *of);

#endif
