#include "store/recompilations.h"

void recompilations_add(recompilations *to, const profile *p, const profile_event *event)
{
	if (event->kind == SONDE_EVENT_COMPILE && (*map_at(&to->files, event->text))++) {
		sum_add(&to->count, event->count);
		sum_add(&to->duration, event->duration);
		sum_add(&to->without_opcache, *profile_meta(p, event->segment, "opcache") == '0' ? event->duration : 0);
	}
}

void recompilations_end_process(recompilations *to)
{
	map_free(&to->files);
}

void recompilations_merge(recompilations *into, const recompilations *from)
{
	sum_add(&into->count, from->count);
	sum_add(&into->duration, from->duration);
	sum_add(&into->without_opcache, from->without_opcache);
}
