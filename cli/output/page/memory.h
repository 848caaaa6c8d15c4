/* Each thread's heap over time, its snapshots, its growth, its keepers, and the deaths at the memory limit. */
#ifndef SONDE_PAGE_MEMORY_H
#define SONDE_PAGE_MEMORY_H

#include "output/page/contexts.h"

/* Puts the curves in the page's order, gives their entries the host, and makes what will be written count for its label
 * sets. */
void memory_weigh(aggregate *data, page_contexts *contexts);
/* Adds the entries of the snapshots to the aggregate's stacks, each with its snapshot's number as the detail. */
void memory_add_snapshots(aggregate *data);
void memory_write(const aggregate *data, page_contexts *contexts, page *to);

#endif
