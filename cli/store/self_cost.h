/* The counters of what Sonde itself has cost a process, in microseconds of CPU time. */
#ifndef SONDE_STORE_SELF_COST_H
#define SONDE_STORE_SELF_COST_H

#include <string.h>

#include "format/format.h"
#include "util/text.h"

typedef enum {
	SELF_COST_THREADS,
	SELF_COST_SIGNAL,
	SELF_COST_HOOKS,
	SELF_COST_BASE, /* no cost, but what those before it are a share of */
	SELF_COSTS,
} self_cost;

static inline const char *self_cost_name(self_cost part)
{
	static const char *const names[SELF_COSTS] = {
		SONDE_COST_PART_THREADS, SONDE_COST_PART_SIGNAL, SONDE_COST_PART_HOOKS, SONDE_COST_PART_BASE};
	return names[part];
}

/* SELF_COSTS for any other counter. */
static inline self_cost self_cost_of_counter(const char *name)
{
	static const char prefix[] = SONDE_COUNTER_COST;
	self_cost part = text_starts_with(name, prefix) ? 0 : SELF_COSTS;
	while (part < SELF_COSTS && strcmp(name + strlen(prefix), self_cost_name(part)) != 0) {
		part++;
	}
	return part;
}

#endif
