/* Files that a process compiled again, which is what opcache exists to save. A zeroed set is empty. */
#ifndef SONDE_STORE_RECOMPILATIONS_H
#define SONDE_STORE_RECOMPILATIONS_H

#include "store/visitor.h"

typedef struct {
	int64_t count, duration;
	int64_t without_opcache; /* of the duration */
	map files; /* private: those that the current process has compiled */
} recompilations;

/* Whether the event is one. It notes the file, so ask once for each event, or else call the next. */
bool recompilations_has(recompilations *in, const profile_event *event);
void recompilations_add(recompilations *to, const profile *p, const profile_event *event);
void recompilations_end_process(recompilations *to);
void recompilations_merge(recompilations *into, const recompilations *from);

#endif
