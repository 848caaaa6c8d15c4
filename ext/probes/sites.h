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
	bool guessed; /* it is that of an earlier call, and the stack was not looked at */
} sonde_site;

typedef enum {
	SONDE_CALL_ROUTINE,
	SONDE_CALL_SLOW, /* its stack is looked at, however many others have been */
	SONDE_CALL_URGENT, /* that too, and a new site may go into debt */
} sonde_call_priority;

/* The site of the running stack. Where that is not looked at, or is new and no more stacks can be afforded, it is
 * `otherwise` if that still holds, and the kind's overflow if not. */
sonde_site sonde_site_here(
	sonde_thread *thread, const sonde_shape *shape, sonde_site otherwise, sonde_call_priority priority);
/* Sends the open runs. Call it before the request or the labels change. */
void sonde_sites_settle(sonde_thread *thread);

/* The rest is here so that the functions at the end can be inlined. */

/* A call that comes later than this after the last one begins another run. */
#define SONDE_RUN_GAP (10 * SONDE_MS)
#define SONDE_SITE_WAYS 4

typedef struct sonde_sites_state {
	uint32_t epoch;
	int64_t spent; /* in stacks, less what time has refunded */
	sonde_pacer tracing; /* stretches the gap between the stacks that are looked at */
	int64_t effort; /* of tracing, and not paid for yet */
	uint32_t untraced; /* so many more times, the stack is not looked at */
	uint32_t hand; /* counts the slots that have been considered for a new site */
	uint32_t open_count;
	uint16_t open[SONDE_SITE_SLOTS]; /* each slot that is `listed` */
	uint16_t buckets[SONDE_SITE_SLOTS / 2][SONDE_SITE_WAYS]; /* slots, the last used first; may be stale */
	struct sonde_site_slot {
		uint64_t key;
		uint32_t epoch; /* of its stack */
		bool unsent, listed;
		bool recurred; /* since the hand last passed it */
	} slots[SONDE_SITE_SLOTS];
	sonde_run runs[SONDE_SITE_SLOTS];
} sonde_sites_state;

void sonde_site_open_run(sonde_thread *thread, uint32_t slot, sonde_stamp stamp);

static inline sonde_site sonde_last_site(const sonde_shape *shape)
{
	return (sonde_site){shape->site_key, shape->site_slot, true};
}

static inline void sonde_keep_last_site(sonde_shape *shape, sonde_site site)
{
	shape->site_key = site.key;
	shape->site_slot = site.slot;
}

static inline bool sonde_site_holds(const sonde_thread *thread, sonde_site site)
{
	return thread->sites->slots[site.slot].key == site.key;
}

/* Adds calls of the running request to a site that holds. */
static zend_always_inline void sonde_site_add(sonde_thread *thread, sonde_site site, const sonde_run *calls)
{
	sonde_run *run = &thread->sites->runs[site.slot];
	struct sonde_site_slot *slot = &thread->sites->slots[site.slot];

	if (!slot->unsent || calls->stamp.time - run->end > SONDE_RUN_GAP || run->stamp.request != calls->stamp.request) {
		sonde_site_open_run(thread, site.slot, calls->stamp);
	}
	SONDE_PUBLISH(run->end, SONDE_MAX(run->end, calls->end));
	SONDE_PUBLISH(run->duration, run->duration + calls->duration);
	SONDE_PUBLISH(run->errors, run->errors + calls->errors);
	SONDE_PUBLISH(run->count, run->count + calls->count);
}

#endif
