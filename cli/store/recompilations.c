#include "store/recompilations.h"

bool recompilations_has(recompilations *in, const profile_event *event)
{
	return event->summed ? event->again : event->kind == SONDE_EVENT_COMPILE && (*map_at(&in->files, event->text))++;
}

void recompilations_add(recompilations *to, const profile *p, const profile_event *event)
{
	if (recompilations_has(to, event)) {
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
