/* A site is a shape that is asked for from one stack. The writer is told of it once, and calls then add to its totals.
 * PHP thread; errno is kept. */
#ifndef SONDE_SITES_H
#define SONDE_SITES_H

#include "shape.h"
#include "thread.h"

extern const sonde_state_layout sonde_sites_layout;

/* It holds until its slot is given to another key. The key of a kind's overflow is 0. */
typedef struct {
	uint64_t key;
	uint32_t slot;
} sonde_site;

/* The site of the running stack. Where that is new and no more stacks can be afforded, it is `otherwise` if that still
 * holds, and the kind's overflow if not. An `urgent` one may go into debt. */
sonde_site sonde_site_here(sonde_thread *thread, const sonde_shape *shape, sonde_site otherwise, bool urgent);
bool sonde_site_holds(const sonde_thread *thread, sonde_site site);
/* Adds calls of the running request to a site that holds. */
void sonde_site_add(sonde_thread *thread, sonde_site site, const sonde_run *calls);
/* Sends the open runs. Call it before the request or the labels change. */
void sonde_sites_settle(sonde_thread *thread);

#endif
