/* A table of who keeps the memory: the rows of analysis/retainers.h, with what the page needs to word and link them. */
#ifndef SONDE_PAGE_KEEPERS_H
#define SONDE_PAGE_KEEPERS_H

#include "output/page/page.h"
#include "store/retentions.h"

/* Null if there are no threads. Once the keepers' rows take `room` bytes, the smaller keepers are only counted.
 * Remainders always have their rows. */
json_t *keepers_json(profile *p, const thread_retentions *threads, size_t count, size_t room);

#endif
