/* Events with a duration. PHP thread; each does nothing unless the timeline is on. */
#ifndef SONDE_TIMELINE_H
#define SONDE_TIMELINE_H

#include "thread.h"

extern const sonde_state_layout sonde_timeline_layout;

void sonde_timeline_event(sonde_thread *thread, sonde_event_kind kind, int64_t start, uint64_t value, sonde_text text);
/* Sends what was merged in a flood. */
void sonde_timeline_settle(sonde_thread *thread);

/* For sonde_hooks. */
void sonde_timeline_collecting(void);
void sonde_timeline_collected(int64_t start, bool induced, int count);
void sonde_timeline_compiled(int64_t start, const zend_string *path);
/* Also with the timeline off, it tells the probes of memory of a death at the limit. */
void sonde_timeline_fatal_error(int type, const zend_string *message);
void sonde_timeline_opcache_restart(const char *reason);

#endif
