/* OpenTelemetry's HTTP attributes, from the endpoint of a web request. */
#ifndef SONDE_EXPORT_OTLP_ROUTE_H
#define SONDE_EXPORT_OTLP_ROUTE_H

#include "store/profile.h"

/* A web request's labels, with the route and method if its endpoint spells them. `known` remembers the answers for one
 * profile. */
labels_id otlp_route_labels(profile *p, map *known, labels_id labels);

#endif
