/* The releases of each service, and the moments at which one took over from another. docs/serve.md gives the rules. */
#ifndef SONDE_ANALYSIS_DEPLOYS_H
#define SONDE_ANALYSIS_DEPLOYS_H

#include "read/filter.h"
#include "read/presence.h"

typedef struct {
	const char *service, *env, *version;
	time_span span;
} release;

typedef struct {
	int64_t time;
	const char *service, *env, *from, *to;
} deploy;

/* Both oldest first. They borrow the presences' texts, so equal ones are the same pointer. */
typedef struct {
	ARRAY(release) releases;
	ARRAY(deploy) all;
} deploys;

/* Reorders the presences. */
deploys deploys_new(presences *seen);
void deploys_free(deploys *of);
/* False if the filter asks for other services or environments. */
bool deploy_bears_on(const deploy *each, const filter *only);

#endif
