#include "store/recompilations.h"

void recompilations_add(recompilations *to, const profile_event *event)
{
	if (event->kind == SONDE_EVENT_COMPILE && (*map_at(&to->files, event->text))++) {
		sum_add(&to->count, event->count);
		sum_add(&to->duration, event->duration);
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
}
