/* When the process is copied, to see who keeps its memory. PHP thread. */
#ifndef SONDE_RETAINED_H
#define SONDE_RETAINED_H

#include "thread.h"

extern const sonde_state_layout sonde_retained_layout;

/* PHP's request starts, with an empty heap, or goes on in a forked child. */
void sonde_retained_begin(sonde_thread *thread);
/* Nobody waits for this web request. */
void sonde_retained_become_script(sonde_thread *thread);
void sonde_retained_begin_job(sonde_thread *thread);
void sonde_retained_end_job(sonde_thread *thread);
/* From the heap hook: now and then, and before it frees a block that passes its filter. */
void sonde_retained_allocating(sonde_thread *thread);
void sonde_retained_freeing(sonde_thread *thread, const void *block);
/* The request is dying at memory_limit, and the live heap is still tracked. */
void sonde_retained_at_limit(sonde_thread *thread);

/* True if a copy has started. Keeps errno. */
bool sonde_retained_take(sonde_thread *thread, sonde_retention_cause cause);

#endif
