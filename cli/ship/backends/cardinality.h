/* Fits labels to a server that makes a time series of each combination. */
#ifndef SONDE_BACKENDS_CARDINALITY_H
#define SONDE_BACKENDS_CARDINALITY_H

#include "store/profile.h"

/* What has been let through, first come first served. It outlives profiles, so it holds hashes and no ids. */
typedef struct {
	size_t max_values; /* of one key in one service */
	map seen, counts;
	int64_t since;
	bool warned, warned_of_calls;
} cardinality_limits;

/* Gives valid names, few enough labels, and `[overflow]` for what is past the limits. */
labels_id cardinality_fit(cardinality_limits *limits, profile *p, labels_id labels);
/* The same for a sample of CALL_KINDS, whose label `kind_key` always stays. These have limits of their own, so that
 * they take no place from other samples. Past those, one has only its kind and the labels of its `process`. */
labels_id cardinality_fit_call(
	cardinality_limits *limits, profile *p, labels_id labels, const char *kind_key, labels_id process);
/* Whether a recording's host may be a label. It is outside the other limits, as if each host had its own agent. */
bool cardinality_admits_host(cardinality_limits *limits, const profile *p, string_id host);
/* Starts afresh for another maximum, and once an hour, so that values no longer in use give up their places. */
void cardinality_renew(cardinality_limits *limits, size_t max_values, int64_t now);
void cardinality_free(cardinality_limits *limits);

#endif
