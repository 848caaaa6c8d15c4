/* The agent's settings, checked. Durations are nanoseconds. */
#ifndef SONDE_SHIP_CONFIG_H
#define SONDE_SHIP_CONFIG_H

#include "ship/backends/destination.h"
#include "read/filter.h"

typedef struct {
	char *spool;
	destination to;
	filter filter;
	bool once;
	bool details; /* a sample's operation is its leaf, and functions have the names that people know */
	int64_t interval, timeout, retry_for;
	int64_t max_age; /* 0 for none */
	size_t max_label_values, max_detail;
} agent_config;

#endif
