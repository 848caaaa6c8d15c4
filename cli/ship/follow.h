/* Follows the spool: finds what is new, reports what was lost, and turns the rest into stored requests. */
#ifndef SONDE_SHIP_FOLLOW_H
#define SONDE_SHIP_FOLLOW_H

#include "ship/outbox.h"
#include "ship/backends/cardinality.h"
#include "read/catalog.h"

/* Zero it, and set the config. */
typedef struct {
	const agent_config *config;
	catalog catalog;
	int64_t scanned;
	bool behind; /* the catalog holds more than has been taken */
	cardinality_limits limits;
	bool told_of_detail;
} follower;

/* Lists the spool. Returns false, having said why, if it cannot. */
bool follow_scan(follower *spool, state *known);
/* Takes one batch of what the last scan found. The caller saves the state. */
void follow_collect(follower *spool, outbox *into);
void follow_free(follower *spool);

#endif
