/* A verdict on each endpoint that both sides have. docs/diff.md gives the rules. */
#ifndef SONDE_ANALYSIS_ENDPOINT_CHANGES_H
#define SONDE_ANALYSIS_ENDPOINT_CHANGES_H

#include "analysis/verdict.h"

typedef struct {
	const stratum *endpoint;
	verdict verdict; /* without its list of functions */
	difference kinds[SONDE_OPERATION_KINDS]; /* of calls, for the type `operations`; `real` is the whole's */
} endpoint_change;

typedef struct {
	ARRAY(endpoint_change) all; /* those that grew, then those that fell, each the most first; then the rest */
	size_t grown, fallen;
	size_t unjudged; /* for too few samples */
	bool without_files; /* there were operations on files, and they are left out */
} endpoint_changes;

endpoint_changes endpoint_changes_new(const comparison *c, bool with_files);
void endpoint_changes_free(endpoint_changes *of);

/* How many fail. They come first. */
size_t endpoint_changes_failures(const endpoint_changes *of, double limit);
gate_result endpoint_changes_gate(const endpoint_changes *of, double limit);

#endif
