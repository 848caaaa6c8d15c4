/* A comparison for scripts. docs/diff.md describes it: fields may be added, but none may change its meaning. */
#ifndef SONDE_OUTPUT_DIFF_JSON_H
#define SONDE_OUTPUT_DIFF_JSON_H

#include "analysis/endpoint_changes.h"

/* These write to standard output. `limit` is the gate's, or NULL. The first reorders the verdict's functions. */
void diff_json_write(verdict *v, const char *const titles[SIDES], const double *limit);
void diff_json_write_endpoints(
	const comparison *c, const endpoint_changes *each, const char *const titles[SIDES], const double *limit);

#endif
