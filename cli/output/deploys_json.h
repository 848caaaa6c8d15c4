/* Releases and deploys, for pages. Times are milliseconds since 1970. */
#ifndef SONDE_OUTPUT_DEPLOYS_JSON_H
#define SONDE_OUTPUT_DEPLOYS_JSON_H

#include "analysis/deploys.h"
#include "output/json.h"

json_t *deploy_json(const deploy *of);
/* The first and last time, the services, hosts, releases and deploys. Reorders the presences. */
json_t *presences_json(presences *seen);

#endif
