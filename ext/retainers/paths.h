/* The tree of the paths that lead to values. Values that are reached in the same way share a node. */
#ifndef SONDE_PATHS_H
#define SONDE_PATHS_H

#include "steps.h"
#include "table.h"

typedef struct {
	sonde_step step;
	uint32_t parent, depth;
	uint64_t bytes, values;
	/* Of later references to its values, from other paths. */
	uint64_t shared_values, references;
	uint32_t sharer, votes;
	/* At the end. */
	uint64_t total;
	uint32_t place;
} sonde_path_node;

/* Node 0 is above the roots, and a parent comes before its children. */
typedef struct {
	sonde_path_node *nodes;
	uint32_t count;
	sonde_table steps; /* by a node and a step: where that leads */
} sonde_paths;

void sonde_paths_open(sonde_paths *paths);
/* Where a step leads. One that recurs leads back to where it was taken before, so a chain has one path. */
uint32_t sonde_paths_follow(sonde_paths *paths, uint32_t from, sonde_step step);
/* Notes that `other` leads to a value of `node` too. False if that is only a way back, as from a child to its parent.
 */
bool sonde_paths_share(sonde_paths *paths, uint32_t node, uint32_t other, bool first_time);
/* Writes the heaviest paths, which take on the bytes of the rest. A node's `place` is then the path that has its bytes.
 */
void sonde_paths_write(sonde_paths *paths, sonde_retention *to);

#endif
