/* What history gives a read in the place of a segment. */
#ifndef SONDE_READ_STORED_H
#define SONDE_READ_STORED_H

#include <stdbool.h>

#include "util/buffer.h"

typedef enum {
	STORED_BLOCK,
	STORED_EXAMPLE, /* a request that blocks include too */
	STORED_REQUEST, /* one that counts by itself */
	STORED_SNAPSHOT,
	STORED_RUNNING,
} stored_role;

typedef struct {
	stored_role role;
	buffer parcel;
	bool singled_out; /* see profile_request */
} stored_part;

/* Whether it is read as a process of its own. */
static inline bool stored_is_alone(const stored_part *part)
{
	return part && part->role < STORED_SNAPSHOT;
}

#endif
